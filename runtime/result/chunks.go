package result

// ChunkChoice is the outcome of a sweep over chunks at one configuration.
type ChunkChoice struct {
	Configuration string // the points' name, less their chunks
	Best          *Point // has the lowest median
	Fewest        *Point // has the fewest chunks
}

// BestChunks gives a choice for each configuration that ran with several chunk counts. A point that
// failed is never chosen.
func (f *File) BestChunks() []ChunkChoice {
	var order []string
	groups := map[string][]*Point{}
	for i := range f.Points {
		p := &f.Points[i]
		if p.Chunks == 0 || p.Verdict == Fail || len(p.Samples) == 0 {
			continue
		}
		name := f.configuration(p, 0)
		if groups[name] == nil {
			order = append(order, name)
		}
		groups[name] = append(groups[name], p)
	}
	var choices []ChunkChoice
	for _, name := range order {
		first := groups[name][0]
		choice, varies := ChunkChoice{name, first, first}, false
		for _, p := range groups[name] {
			varies = varies || p.Chunks != first.Chunks
			if p.Median() < choice.Best.Median() {
				choice.Best = p
			}
			if p.Chunks < choice.Fewest.Chunks {
				choice.Fewest = p
			}
		}
		if varies {
			choices = append(choices, choice)
		}
	}
	return choices
}
