package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/runtime/result"
)

const (
	shades        = 7   // of a cell that has rows; one that has none is blank
	mostCells     = 128 // along a side; beyond that a cell is a block of ranks
	mostTipsAlong = 16  // along a side; larger maps join the cells of each shade into one path
)

// blocks adds up the traffic between blocks of perCell ranks.
func blocks(rows [][]int64, perCell int) [][]float64 {
	cells := make([][]float64, (len(rows)+perCell-1)/perCell)
	for i := range cells {
		cells[i] = make([]float64, len(cells))
	}
	for from, row := range rows {
		for to, n := range row[:min(len(row), len(rows))] {
			cells[from/perCell][to/perCell] += float64(max(n, 0))
		}
	}
	return cells
}

// totals returns the rows that each rank sends and receives, its own included.
func totals(cells [][]float64) (sent, received []float64) {
	sent, received = make([]float64, len(cells)), make([]float64, len(cells))
	for from, row := range cells {
		for to, n := range row {
			sent[from] += n
			received[to] += n
		}
	}
	return sent, received
}

func (r *run) heatMap(p *result.Point, traffic result.Traffic) *drawing {
	const left, side = 64.0, 320.0
	d := r.pointDrawing("traffic", fmt.Sprintf("Traffic in step %s: imbalance %.2f×", clip(traffic.Step, 120), traffic.Imbalance()), p)
	perCell := (len(traffic.Rows)-1)/mostCells + 1
	cells := blocks(traffic.Rows, perCell)
	most := max(slices.Max(slices.Concat(cells...)), 1)
	d.text("tick middle", left+side/2, d.Height+10, "to rank")
	top, size := d.Height+34, side/float64(len(cells))
	d.text("tick", margin, top-6, "from")
	stride := 1
	for float64(stride)*size < 32 {
		stride *= 2
	}
	for i := 0; i < len(cells); i += stride {
		middle := (float64(i) + 0.5) * size
		d.text("tick middle", left+middle, top-6, strconv.Itoa(i*perCell))
		d.text("tick end", left-6, top+middle+4, strconv.Itoa(i*perCell))
	}
	d.cells(cells, most, left, top, size)
	d.path("frame", rectangle(left, top, side, side), "")
	d.shadeKey(most, left+side+10, top, side)
	d.Height = top + side + 8
	d.received(blocks(traffic.Rows, 1), left, side)
	d.paragraph("note", margin, "Routing: "+traffic.Routing+"."+only(perCell > 1, fmt.Sprintf(" A cell is %d by %[1]d ranks.", perCell)))
	return d.finish()
}

func (d *drawing) cells(cells [][]float64, most, left, top, size float64) {
	var joined [shades + 1]strings.Builder
	for from, row := range cells {
		for to, n := range row {
			x, y, shade := left+float64(to)*size, top+float64(from)*size, int(math.Ceil(n/most*shades))
			if len(cells) > mostTipsAlong {
				joined[shade].WriteString(rectangle(x, y, size, size))
				continue
			}
			d.path(fmt.Sprintf("cell h%d", shade), rectangle(x, y, size, size), fmt.Sprintf("rank %d to rank %d: %.0f rows", from, to, n))
			if textWidth(number(most))+6 < size {
				d.text("middle"+only(shade > 0, " inside")+only(shade > 4, " light"), x+size/2, y+size/2+4, number(n))
			}
		}
	}
	for shade := 1; shade <= shades; shade++ {
		if joined[shade].Len() > 0 {
			d.path(fmt.Sprintf("cell h%d", shade), joined[shade].String(), "")
		}
	}
}

func (d *drawing) shadeKey(most, x, top, height float64) {
	step := height / shades
	for shade := 1; shade <= shades; shade++ {
		d.path(fmt.Sprintf("h%d", shade), rectangle(x, top+height-float64(shade)*step, 10, step), "")
	}
	d.text("tick", x, top-6, "rows")
	d.text("tick", x+14, top+10, number(most))
	d.text("tick", x+14, top+height, ">0")
}

// received adds a column for each rank, below the map's, and a line at their mean.
func (d *drawing) received(cells [][]float64, left, side float64) {
	const height = 48
	_, received := totals(cells)
	most, mean, width := slices.Max(received), 0.0, side/float64(len(received))
	bottom := d.Height + height
	y := func(rows float64) float64 { return bottom - rows/max(most, 1)*height }
	var columns strings.Builder
	for rank, rows := range received {
		mean += rows / float64(len(received))
		columns.WriteString(rectangle(left+(float64(rank)+0.1)*width, y(rows), 0.8*width, bottom-y(rows)))
	}
	d.path("solid "+colour(1), columns.String(), "")
	d.path("whisker dashed", segment(left, y(mean), left+side, y(mean)), "")
	d.text("tick", left+side+10, y(mean)+4, "mean")
	d.Height = bottom + 6
	d.paragraph("note", margin, fmt.Sprintf("Rows received: most %.0f, by rank %d; mean %s.", most, slices.Index(received, most), number(mean)))
}

func trafficTable(traffic result.Traffic) *table {
	t := &table{Caption: "Rows by rank, in step " + traffic.Step, Head: []string{"rank", "sent", "received", "of those, its own"}}
	cells := blocks(traffic.Rows, 1)
	sent, received := totals(cells)
	for rank := range cells {
		t.add("", strconv.Itoa(rank), fmt.Sprintf("%.0f", sent[rank]), fmt.Sprintf("%.0f", received[rank]), fmt.Sprintf("%.0f", cells[rank][rank]))
	}
	return t
}
