package safetensors

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/tensor"
)

// File is an open tensor file whose header has been checked.
type File struct {
	file    *os.File
	data    int64 // where the elements start
	records map[string]record
}

// Entry is one tensor of a File. Its Source works until the File is closed.
type Entry struct {
	DType  program.DType
	Shape  []int64
	Source tensor.Source
}

// Open reads and checks a file's header. It reads no elements.
func Open(path string) (*File, error) {
	// Look before opening: opening a pipe would wait for a writer.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; give the path of a safetensors file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.readHeader(info.Size()); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w; copy or write it again as a safetensors file", path, err)
	}
	return f, nil
}

func (f *File) readHeader(size int64) error {
	if size < lengthBytes {
		return fmt.Errorf("the file is cut short: its %d bytes cannot hold a header", size)
	}
	var prefix [lengthBytes]byte
	if _, err := f.file.ReadAt(prefix[:], 0); err != nil {
		return err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	// A real header's length can start like a zip, but then a brace follows it.
	if format := otherFormat(string(prefix[:])); format != "" && !f.startsWithObject() {
		return fmt.Errorf("it is not a safetensors file, but %s", format)
	}
	if length > maxHeaderBytes {
		return fmt.Errorf("the header claims %d bytes, and the format allows %d", length, maxHeaderBytes)
	}
	f.data = lengthBytes + int64(length)
	if f.data > size {
		return fmt.Errorf("the file is cut short: the header needs %d bytes and the file has %d", f.data, size)
	}
	if err := f.decodeRecords(json.NewDecoder(io.NewSectionReader(f.file, lengthBytes, int64(length)))); err != nil {
		return fmt.Errorf("the header is damaged: %w", err)
	}
	return f.checkExtents(size)
}

// otherFormat names the tensor format that starts with prefix, if it is a well-known one.
func otherFormat(prefix string) string {
	switch {
	case strings.HasPrefix(prefix, "PK\x03\x04"):
		return "a zip archive, as torch.save and numpy.savez write"
	case strings.HasPrefix(prefix, "\x93NUMPY"):
		return "a NumPy .npy file"
	}
	return ""
}

func (f *File) startsWithObject() bool {
	var first [1]byte
	_, err := f.file.ReadAt(first[:], lengthBytes)
	return err == nil && first[0] == '{'
}

// decodeRecords walks the header by tokens, since decoding into a map would hide a repeated name.
func (f *File) decodeRecords(header *json.Decoder) error {
	if token, err := header.Token(); err != nil || token != json.Delim('{') {
		return errors.New("it is not a JSON object")
	}
	f.records = map[string]record{}
	for header.More() {
		token, err := header.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if name == metadataKey {
			if err := header.Decode(new(json.RawMessage)); err != nil {
				return err
			}
			continue
		}
		var r record
		if err := header.Decode(&r); err != nil {
			return fmt.Errorf("tensor %q: %w", name, err)
		}
		if r.DType == "" || r.Shape == nil || len(r.Offsets) != 2 {
			return fmt.Errorf("tensor %q needs a dtype, a shape and two data_offsets", name)
		}
		if _, repeated := f.records[name]; repeated {
			return fmt.Errorf("tensor %q appears twice", name)
		}
		f.records[name] = r
	}
	if token, err := header.Token(); err != nil || token != json.Delim('}') {
		return errors.New("its JSON object does not end")
	}
	if _, err := header.Token(); !errors.Is(err, io.EOF) {
		return errors.New("text follows its JSON object")
	}
	return nil
}

func (f *File) checkExtents(size int64) error {
	names := f.Names()
	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(f.records[a].Offsets[0], f.records[b].Offsets[0])
	})
	previous, used := "", int64(0)
	for _, name := range names {
		r := f.records[name]
		begin, end := r.Offsets[0], r.Offsets[1]
		if begin < 0 || end < begin {
			return fmt.Errorf("tensor %q has data_offsets %v, which are not a range", name, r.Offsets)
		}
		// A tensor of another dtype is an error only if it is asked for.
		if dtype, known := r.dtype(); known {
			need, err := byteSize(dtype, r.Shape)
			if err != nil {
				return fmt.Errorf("tensor %q: %w", name, err)
			}
			if need != end-begin {
				return fmt.Errorf("tensor %q is %s %v, which takes %d bytes, but its data_offsets span %d",
					name, dtype, r.Shape, need, end-begin)
			}
		}
		if end > size-f.data {
			return fmt.Errorf("the file is cut short: tensor %q ends at byte %d of the data, and there are only %d",
				name, end, size-f.data)
		}
		if begin == end {
			continue
		}
		if begin < used {
			return fmt.Errorf("tensors %q and %q overlap", previous, name)
		}
		previous, used = name, end
	}
	return nil
}

// Names returns the names of the file's tensors, sorted.
func (f *File) Names() []string {
	names := make([]string, 0, len(f.records))
	for name := range f.records {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Tensor returns the tensor of a name.
func (f *File) Tensor(name string) (Entry, error) {
	r, found := f.records[name]
	if !found {
		return Entry{}, fmt.Errorf("the file has no tensor %q; it holds %q", name, f.Names())
	}
	dtype, known := r.dtype()
	if !known {
		return Entry{}, fmt.Errorf("tensor %q has the unsupported dtype %q; save it in the recipe's dtype",
			name, r.DType)
	}
	return Entry{DType: dtype, Shape: slices.Clone(r.Shape), Source: newRegion(f.file, f.data, name, dtype, r)}, nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// region is the part of a file that holds one tensor.
type region struct {
	file         *os.File
	name         string
	dtype        program.DType
	start, total int64 // in bytes, and in elements
}

func newRegion(file *os.File, data int64, name string, dtype program.DType, r record) region {
	return region{file, name, dtype, data + r.Offsets[0], (r.Offsets[1] - r.Offsets[0]) / dtype.Bytes()}
}

func (r region) ReadAt(dst []byte, first int64) error {
	err := tensor.CheckRange(r.dtype, len(dst), first, r.total)
	if err == nil {
		_, err = r.file.ReadAt(dst, r.start+first*r.dtype.Bytes())
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the file was cut short after it was opened")
	}
	if err != nil {
		return fmt.Errorf("%s: reading tensor %q: %w", r.file.Name(), r.name, err)
	}
	return nil
}
