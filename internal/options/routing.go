package options

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/program"
)

// Skews are the values of --routing that are no file.
var Skews = []string{"uniform", "zipf", "one"}

// RoutedInputs returns the inputs that a value of --routing replaces, each with the rows that its ids send.
// It refuses a program that leaves the flag nothing to decide.
func RoutedInputs(p *program.Program, routing string) (map[program.ValueID]*program.Rows, error) {
	if routing == "" {
		return nil, nil
	}
	inputs := map[program.ValueID]*program.Rows{}
	for _, step := range p.Values {
		if step.Op != program.OpDispatch {
			continue
		}
		id := p.Origin(step.Args[1])
		switch origin := p.Values[id]; {
		case origin.Op != program.OpInput:
			return nil, fmt.Errorf("--routing: the ids of step %s are computed, by step %s, so the recipe decides the routing; "+
				"drop the flag, or make the ids an input", step.Name, origin.Name)
		case origin.Type.DType.IsFloat():
			return nil, fmt.Errorf("--routing: the ids of step %s come from input %s, which is %s; give it an integer dtype",
				step.Name, origin.Name, origin.Type.DType)
		case inputs[id] == nil:
			inputs[id] = step.Type.Layout.Rows
		}
	}
	if len(inputs) == 0 {
		return nil, fmt.Errorf("--routing: %s has no dispatch step, so there is nothing to route; drop the flag", p.Name)
	}
	return inputs, nil
}
