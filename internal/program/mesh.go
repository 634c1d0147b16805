package program

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	everyCountUpTo = 1024 // beyond it, only powers of two and a fixed mesh's own count are tried
	listedCounts   = 5
)

// layMesh returns the extents of the mesh, which must multiply to the rank count.
func (s *sizer) layMesh() ([]MeshExtent, error) {
	var mesh []MeshExtent
	var words []string
	cells := int64(1)
	for _, dim := range s.program.Mesh {
		extent, err := s.size(dim.Name)
		if err != nil {
			return nil, err
		}
		if extent < 1 || extent > maxRanks {
			return nil, fmt.Errorf("%s is %d", dim.Name, extent)
		}
		cells = min(cells*extent, maxRanks+1)
		mesh, words = append(mesh, MeshExtent{Name: dim.Name, Extent: int(extent)}), append(words, fmt.Sprintf("%s = %d", dim.Name, extent))
	}
	if cells != s.values[Ranks] {
		return mesh, errors.New("it is " + strings.Join(words, " by "))
	}
	return mesh, nil
}

// MeshCounts lists the first few rank counts that the mesh fits, with some sizes given.
func (p *Program) MeshCounts(given map[string]int64) []int {
	var counts []int
	try := func(ranks int) (cells int) {
		s := newSizer(p, ranks)
		for name, value := range given {
			if name != Ranks {
				s.values[name] = value
			}
		}
		mesh, err := s.layMesh()
		if err == nil {
			counts = append(counts, ranks)
		}
		cells = 1
		for _, dim := range mesh {
			cells = int(min(int64(cells)*int64(dim.Extent), maxRanks))
		}
		return cells
	}
	fixed := try(1)
	for ranks := 2; ranks <= maxRanks && len(counts) < listedCounts; {
		if try(ranks); ranks < everyCountUpTo {
			ranks++
		} else {
			ranks *= 2
		}
	}
	if len(counts) == 0 {
		try(fixed)
	}
	return counts
}

// misfit says why the mesh does not fit a rank count, and which counts it does fit.
func (p *Program) misfit(ranks int, given map[string]int64, cause error) error {
	var placed *placedError
	if errors.As(cause, &placed) {
		cause = errors.New(strings.TrimSuffix(placed.cause, inexactFix))
	}
	fix := "set its dimensions so that they multiply to the rank count"
	if counts := p.MeshCounts(given); len(counts) > 0 {
		words := make([]string, len(counts))
		for i, count := range counts {
			words[i] = strconv.Itoa(count)
		}
		if len(counts) == listedCounts {
			words = append(words, "...")
		}
		fix = "use a rank count that fits (" + strings.Join(words, ", ") + "), or set its dimensions with --size"
	}
	return p.ErrorAt(p.Mesh[0].pos(), "the mesh does not fit a rank count of %d (%v): %s", ranks, cause, fix)
}

func (d MeshDim) pos() Pos {
	if d.Pos == nil {
		return Pos{}
	}
	return *d.Pos
}
