package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cclgen/cclgen/internal/program/safetensors"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// storedOutputs is the --verify-outputs file, which stands in for a call of the kernel.
type storedOutputs struct {
	file    *safetensors.File
	sources []tensor.Source // in declared order
}

// openStored reports every tensor that does not fit its output.
func (j *job) openStored() error {
	path := j.options.VerifyOutputs
	if path == "" {
		return nil
	}
	file, err := safetensors.Open(path)
	if err != nil {
		return fmt.Errorf("--verify-outputs: %w", err)
	}
	j.stored = &storedOutputs{file: file}
	var errs []error
	for _, output := range j.manifest.Program.Outputs {
		entry, err := file.Tensor(output.Name)
		switch shape := j.binding.Shape(output.Type); {
		case err != nil:
		case entry.DType != output.Type.DType:
			err = dtypeError(output.Name, entry.DType, output.Type.DType)
		case !slices.Equal(entry.Shape, shape):
			err = fmt.Errorf("tensor %q has shape %v, but the output has %v on %s; give the --inputs, --size and --ranks that it was made with",
				output.Name, entry.Shape, shape, count(j.binding.Ranks, "rank"))
		}
		j.stored.sources, errs = append(j.stored.sources, entry.Source), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("--verify-outputs %s: %w", path, err)
	}
	return nil
}

func (s *storedOutputs) close() {
	if s != nil {
		_ = s.file.Close() // it was only read
	}
}

// verifyStored is a whole run: it puts the file's tensors where a call would have left its own.
func (c *crew) verifyStored(ctx context.Context) ([]result, error) {
	if err := c.setUp(ctx); err != nil {
		return nil, err
	}
	w := c.workers[0]
	for index, output := range w.arguments.Outputs {
		output.Source = c.stored.sources[index]
		if err := output.Load(ctx); err != nil {
			return nil, err
		}
	}
	c.calls++
	c.announce("verifying the outputs")
	if err := w.verify(ctx); err != nil {
		return nil, err
	}
	return gather(ctx, c.rank, c.result)
}
