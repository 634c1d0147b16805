package program

// ViewPlace is a View on one rank, at given sizes.
type ViewPlace struct {
	Input, Output int   // indices in the program's inputs and outputs
	InputInside   bool  // the output's tile is the larger, as in an all-gather
	Offset        int64 // of the smaller tile in the larger, in elements
}

// PlaceViews returns the manifest's views whose smaller tile is one contiguous part of the larger.
func (m *Manifest) PlaceViews(b *Binding, rank int) []ViewPlace {
	var places []ViewPlace
	for _, view := range m.Views {
		for i, input := range m.Program.Inputs() {
			for o, output := range m.Program.Outputs {
				if input.Name != view.Input || output.Name != view.Output {
					continue
				}
				in, out := b.OwnTile(input.Type, rank), b.OwnTile(output.Type, rank)
				if offset, ok := offsetIn(in, out); ok {
					places = append(places, ViewPlace{Input: i, Output: o, Offset: offset})
				} else if offset, ok := offsetIn(out, in); ok {
					places = append(places, ViewPlace{Input: i, Output: o, InputInside: true, Offset: offset})
				}
			}
		}
	}
	return places
}

// OwnTile is a rank's tile over the type's own axes, without the leading axis of a partial tensor.
func (b *Binding) OwnTile(t Type, rank int) Tile {
	tile := b.Tile(t, rank)
	lead := len(tile.Shape) - len(t.Axes)
	return Tile{Offset: tile.Offset[lead:], Shape: tile.Shape[lead:], Absent: tile.Absent}
}

func offsetIn(outer, inner Tile) (offset int64, ok bool) {
	if len(outer.Shape) != len(inner.Shape) || outer.Absent || inner.Absent {
		return 0, false
	}
	var last int64 // the flat index in outer of inner's last element
	for axis, extent := range outer.Shape {
		start := inner.Offset[axis] - outer.Offset[axis]
		end := start + inner.Shape[axis]
		if start < 0 || end > extent {
			return 0, false
		}
		offset, last = offset*extent+start, last*extent+end-1
	}
	if inner.Len() == 0 {
		return min(offset, outer.Len()), true
	}
	return offset, last-offset+1 == inner.Len()
}
