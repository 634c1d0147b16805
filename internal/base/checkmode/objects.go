package checkmode

import (
	"debug/elf"
	"sync"
)

// object is a loaded copy of a shared object.
type object struct {
	base, length uint64
	symbols      func() *symbols // by offset from base, and shared by all copies
}

var (
	objectsMutex sync.Mutex
	objects      []object
)

// SharedObject reads a file of which copies will be loaded, and returns the function that tells where one is.
// Places then have the source lines of addresses within it. The file stays open.
func SharedObject(path string) (loadedAt func(base uint64)) {
	file, err := elf.Open(path)
	if err != nil {
		return func(uint64) {} // places will lack lines, and say so
	}
	length := mappedLength(file.Progs)
	read := sync.OnceValue(func() *symbols { return readSymbols(file, 0) })
	return func(base uint64) {
		objectsMutex.Lock()
		defer objectsMutex.Unlock()
		objects = append(objects, object{base, length, read})
	}
}

// mappedLength leaves out thread-local storage, which is elsewhere in memory and would reach into the next copy.
func mappedLength(segments []*elf.Prog) (length uint64) {
	for _, segment := range segments {
		if segment.Type == elf.PT_LOAD {
			length = max(length, segment.Vaddr+segment.Memsz)
		}
	}
	return length
}

func inObject(returnAddress uint64) (frames []frame, found bool) {
	objectsMutex.Lock()
	defer objectsMutex.Unlock()
	for _, o := range objects {
		if offset := returnAddress - o.base; offset < o.length {
			return o.symbols().framesOf(offset), true
		}
	}
	return nil, false
}

// LinesInObjects returns "file:line" for those of the return addresses that lie in a user's shared object.
func LinesInObjects(stack []uint64) []string {
	return RawPlace{Stack: stack}.resolve(func(returnAddress uint64) []frame {
		frames, _ := inObject(returnAddress)
		return frames
	}).Stack
}
