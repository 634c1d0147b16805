package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// Kind knows a tensor file by its start: the length of a header, and that header's brace.
var Kind = files.Kind{Name: "a safetensors file", Is: files.ByHead(func(head []byte) bool {
	return len(head) > lengthBytes && binary.LittleEndian.Uint64(head) <= maxHeaderBytes && head[lengthBytes] == '{'
})}

// Spec describes a tensor to write.
type Spec struct {
	Name  string
	DType program.DType
	Shape []int64
}

// Writer builds a tensor file in a temporary file. Nothing reaches its path before Commit.
type Writer struct {
	path    string
	staged  *files.Staged
	regions map[string]region
}

// Create starts a file of the given tensors, all zero. End it with Commit or Discard.
func Create(path string, specs []Spec) (*Writer, error) {
	staged, err := Kind.Stage(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, staged: staged, regions: map[string]region{}}
	if err := w.start(specs); err != nil {
		w.Discard()
		return nil, fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
	}
	return w, nil
}

func (w *Writer) start(specs []Spec) error {
	records, size, err := layOut(specs)
	if err != nil {
		return err
	}
	text, err := json.Marshal(records)
	if err != nil {
		return err
	}
	for len(text)%8 != 0 {
		text = append(text, ' ')
	}
	header := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	for _, spec := range specs {
		w.regions[spec.Name] = newRegion(w.staged.File, int64(len(header)), spec.Name, spec.DType, records[spec.Name])
	}
	if _, err := w.staged.WriteAt(header, 0); err != nil {
		return err
	}
	return w.staged.Truncate(int64(len(header)) + size)
}

// layOut places the widest dtypes first, which aligns every tensor without gaps.
func layOut(specs []Spec) (records map[string]record, size int64, err error) {
	specs = slices.Clone(specs)
	slices.SortStableFunc(specs, func(a, b Spec) int { return cmp.Compare(b.DType.Bytes(), a.DType.Bytes()) })
	records = map[string]record{}
	for _, spec := range specs {
		bytes, err := byteSize(spec.DType, spec.Shape)
		_, repeated := records[spec.Name]
		switch {
		case err != nil:
			return nil, 0, fmt.Errorf("tensor %q: %w", spec.Name, err)
		case dtypeNames[spec.DType] == "":
			return nil, 0, fmt.Errorf("tensor %q has the unknown dtype %q", spec.Name, spec.DType)
		case repeated || spec.Name == metadataKey:
			return nil, 0, fmt.Errorf("the name %q is taken; rename the tensor", spec.Name)
		case bytes > math.MaxInt64-maxHeaderBytes-size:
			return nil, 0, errors.New("the tensors hold more than 2^63 bytes")
		}
		records[spec.Name] = record{dtypeNames[spec.DType], append([]int64{}, spec.Shape...), []int64{size, size + bytes}}
		size += bytes
	}
	return records, size, nil
}

// WriteAt stores raw elements of a tensor, starting at a flat index. Calls may run concurrently.
func (w *Writer) WriteAt(name string, firstElement int64, raw []byte) error {
	r, found := w.regions[name]
	if !found {
		return fmt.Errorf("cannot write %s: it has no tensor %q", w.path, name)
	}
	err := tensor.CheckRange(r.dtype, len(raw), firstElement, r.total)
	if err == nil {
		_, err = r.file.WriteAt(raw, r.start+firstElement*r.dtype.Bytes())
	}
	if err != nil {
		return fmt.Errorf("cannot write tensor %q to %s: %w", name, w.path, withoutPath(err))
	}
	return nil
}

// Commit puts the finished file in place. If it fails, a file that was there is left as it was.
func (w *Writer) Commit() error {
	if err := w.staged.Commit(); err != nil {
		return fmt.Errorf("cannot write %s: %w", w.path, withoutPath(err))
	}
	return nil
}

// Discard removes the temporary file. After Commit it does nothing.
func (w *Writer) Discard() { w.staged.Discard() }

// withoutPath drops the temporary file's name, which means nothing to the user.
func withoutPath(err error) error {
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		return pathError.Err
	}
	return err
}
