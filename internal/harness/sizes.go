package harness

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/safetensors"
	"github.com/cclgen/cclgen/internal/program/tensor"
	cclgenrt "github.com/cclgen/cclgen/runtime"
)

// knownSizes holds the sizes that flags and tensors have given, the rank count among them.
type knownSizes map[string]knownSize

type knownSize struct {
	value  int64
	origin string
}

func newKnownSizes(o *options.Options) knownSizes {
	known := knownSizes{}
	for name, value := range o.Sizes {
		known[name] = knownSize{value, "--size"}
	}
	if o.Ranks != options.Auto {
		known[program.Ranks] = knownSize{int64(o.Ranks), "--ranks"}
	}
	return known
}

// learn takes the sizes from the shape of an input's tensor.
func (known knownSizes) learn(input program.Value, dtype program.DType, shape []int64) error {
	axes, onMesh := input.Type.Axes, false
	if terms := termAxis(input.Type.Layout); terms != "" {
		axes, onMesh = append([]string{terms}, axes...), terms != program.Ranks
	}
	if dtype != input.Type.DType {
		return dtypeError(input.Name, dtype, input.Type.DType)
	}
	wanted := fmt.Sprintf("tensor %q has shape %v for the axes [%s]", input.Name, shape, strings.Join(axes, ", "))
	if len(shape) != len(axes) {
		return fmt.Errorf("%s: it needs %d axes, not %d", wanted, len(axes), len(shape))
	}
	for i, axis := range axes {
		earlier, found := known[axis]
		switch {
		case i == 0 && onMesh: // left to checkTerms
		case axis == program.Ranks && (shape[i] < 1 || shape[i] > math.MaxInt32):
			return fmt.Errorf("%s, but %d is no rank count", wanted, shape[i])
		case !found:
			known[axis] = knownSize{shape[i], fmt.Sprintf("tensor %q", input.Name)}
		case earlier.value != shape[i]:
			return fmt.Errorf("%s, so %s is %d, but %s makes it %d; they must agree",
				wanted, axis, shape[i], earlier.origin, earlier.value)
		}
	}
	return nil
}

func dtypeError(name string, stored, declared program.DType) error {
	return fmt.Errorf("tensor %q is %s, but the recipe declares %s; convert it, or change the recipe's dtype", name, stored, declared)
}

// termAxis names the leading axis of a partial tensor in a file. It is empty for any other tensor.
func termAxis(layout program.Layout) string {
	var dims []string
	for _, partial := range layout.Partials {
		dims = append(dims, partial.Dim)
	}
	return strings.Join(dims, " * ")
}

// checkTerms holds the file's partial inputs to the mesh.
func (j *job) checkTerms() error {
	for _, input := range j.manifest.Program.Inputs() {
		if j.inputs == nil || len(input.Type.Layout.Partials) == 0 {
			continue
		}
		entry, err := j.inputs.Tensor(input.Name)
		if err != nil {
			return err
		}
		if _, terms := j.binding.Term(input.Type.Layout, 0); entry.Shape[0] != terms {
			return fmt.Errorf("tensor %q has %s on its leading axis, but %s is %d on %s; set --ranks, or the mesh with --size",
				input.Name, count(int(entry.Shape[0]), "term"), termAxis(input.Type.Layout), terms, count(j.binding.Ranks, "rank"))
		}
	}
	return nil
}

func (j *job) ranks(known knownSizes) (int, error) {
	p := j.manifest.Program
	if ranks, found := known[program.Ranks]; found {
		return int(ranks.value), nil
	}
	if cclgenrt.Backend() == "cpu" || j.options.BlocksRanks(p) > 0 {
		return j.options.DefaultRanks(p, j.sizes), nil
	}
	return cclgenrt.DeviceCount()
}

// declared returns the known sizes of the recipe's own.
func (known knownSizes) declared() map[string]int64 {
	sizes := map[string]int64{}
	for name, size := range known {
		if name != program.Ranks {
			sizes[name] = size.value
		}
	}
	return sizes
}

// readInputs finds each input in a file. It reports every tensor that is wrong.
func readInputs(file *safetensors.File, p *program.Program, known knownSizes) ([]tensor.Source, error) {
	var sources []tensor.Source
	var errs []error
	for _, input := range p.Inputs() {
		entry, err := file.Tensor(input.Name)
		if err == nil {
			err = known.learn(input, entry.DType, entry.Shape)
		}
		sources, errs = append(sources, entry.Source), append(errs, err)
	}
	return sources, errors.Join(errs...)
}
