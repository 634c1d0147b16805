package foreign

import "fmt"

// UnsupportedError names something of the vendor's that the cpu backend does not model.
type UnsupportedError struct {
	Name string
	File string
	Line int
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("%s:%d: the cpu backend does not model %s", e.File, e.Line, e.Name)
}

// classify finds the unsupported name, if any, that a compiler's errors are about.
func classify(string) *UnsupportedError { return nil }
