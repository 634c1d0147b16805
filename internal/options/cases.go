package options

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

func (o *Options) addCases(list string) error {
	for _, name := range strings.Split(list, ",") {
		if name = strings.TrimSpace(name); name == "" {
			return errors.New("give the name of a case, all or none")
		}
		o.Cases = append(o.Cases, name)
	}
	slices.Sort(o.Cases)
	o.Cases = slices.Compact(o.Cases)
	for _, word := range []string{program.AllCases, program.NoCases} {
		if slices.Contains(o.Cases, word) && len(o.Cases) > 1 {
			return fmt.Errorf("%s goes with no other --case; drop one of them", word)
		}
	}
	return nil
}

// checkCases leaves unknown names to the run, since the cases that it derives depend on its sizes.
func (o *Options) checkCases(p *program.Program) error {
	for _, declared := range p.Cases {
		if declared.Off && slices.Contains(o.Cases, declared.Name) {
			return fmt.Errorf("--case %s: the recipe turns it off; remove it from the recipe's cases to run it", declared.Name)
		}
	}
	return nil
}
