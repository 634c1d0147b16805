package options

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/runtime/program"
)

// Validate refuses what is wrong for this program on any backend, so it can run before a build.
func (o *Options) Validate(p *program.Program) error {
	if _, given := o.Sizes[program.Ranks]; given {
		return errors.New("--size ranks: set the rank count with --ranks")
	}
	var sizes, params []string
	for _, size := range p.Sizes {
		sizes = append(sizes, size.Name)
	}
	for _, param := range p.Params {
		params = append(params, param.Name)
	}
	return errors.Join(
		checkNames("size", o.Sizes, sizes, "param", params),
		checkNames("param", o.Params, params, "size", sizes),
		o.checkInputs(),
		o.checkOutputs(p),
	)
}

func checkNames[V any](flag string, given map[string]V, known []string, otherFlag string, others []string) error {
	var problems []string
	for name := range given {
		if slices.Contains(known, name) {
			continue
		}
		fix := fmt.Sprintf("its %ss are %s", flag, strings.Join(known, ", "))
		if slices.Contains(others, name) {
			fix = fmt.Sprintf("it is a %s, so use --%s", otherFlag, otherFlag)
		} else if len(known) == 0 {
			fix = "it declares none"
		}
		problems = append(problems, fmt.Sprintf("--%s: the recipe has no %s %q; %s", flag, flag, name, fix))
	}
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	return errors.New(strings.Join(problems, "\n"))
}

func (o *Options) checkInputs() error {
	if o.Inputs == "" {
		return nil
	}
	info, err := os.Stat(o.Inputs)
	if err != nil {
		return fmt.Errorf("--inputs %s: %w", o.Inputs, withoutPath(err))
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("--inputs %s is not a regular file; give a safetensors file", o.Inputs)
	}
	return nil
}

func (o *Options) checkOutputs(p *program.Program) error {
	if o.Outputs == "" {
		return nil
	}
	if info, err := os.Stat(o.Outputs); err == nil {
		inputs, err := os.Stat(o.Inputs)
		switch {
		case err == nil && os.SameFile(inputs, info):
			return fmt.Errorf("--outputs %s is the --inputs file; choose another path", o.Outputs)
		case !info.Mode().IsRegular():
			return fmt.Errorf("--outputs %s is not a regular file; give the path of a file", o.Outputs)
		case filepath.Base(o.Outputs) == p.Source:
			return fmt.Errorf("--outputs %s has the name of the recipe; choose another path", o.Outputs)
		case info.Mode().Perm()&0o222 == 0:
			return fmt.Errorf("--outputs %s is read-only; choose another path", o.Outputs)
		}
	}
	probe, err := os.CreateTemp(filepath.Dir(o.Outputs), ".cclgen-*")
	if err != nil {
		return fmt.Errorf("--outputs %s cannot be written: %w; choose a path in a writable folder",
			o.Outputs, withoutPath(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func withoutPath(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
