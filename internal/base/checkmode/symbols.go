package checkmode

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"os"
	"slices"
	"sort"
	"sync"
)

// symbols is a running binary's debug information. A compilation unit is read when first needed.
type symbols struct {
	data *dwarf.Data
	bias uint64 // where a position-independent binary was loaded

	mutex  sync.Mutex
	units  []*unit
	frames map[uint64][]frame
}

type unit struct {
	entry  *dwarf.Entry
	ranges [][2]uint64
	loaded bool
	lines  []lineRange // by address
	scopes []scope     // each before those inlined into it
}

type lineRange struct {
	begin, end uint64
	file       string
	line       int
}

// scope is the code of a function, or of one inlined call of it.
type scope struct {
	entry  *dwarf.Entry
	ranges [][2]uint64
	caller frame // where it was inlined
}

var ownSymbols = sync.OnceValue(openSelf)

// ownBinary returns the frames of a return address in this process, innermost first, or none.
func ownBinary(returnAddress uint64) []frame {
	if frames, found := inObject(returnAddress); found {
		return frames
	}
	return ownSymbols().framesOf(returnAddress)
}

func (s *symbols) framesOf(returnAddress uint64) []frame {
	if s == nil {
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	frames, known := s.frames[returnAddress]
	if !known {
		frames = s.lookUp(returnAddress - s.bias - 1) // the call ends just before it
		s.frames[returnAddress] = frames
	}
	return frames
}

// openSelf returns nil if there is no debug information to read.
func openSelf() *symbols {
	file, err := elf.Open("/proc/self/exe")
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	if file.Type != elf.ET_DYN {
		return readSymbols(file, 0)
	}
	if entry := loadedEntryPoint(); entry != 0 {
		return readSymbols(file, entry-file.Entry)
	}
	return nil
}

func readSymbols(file *elf.File, bias uint64) *symbols {
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	s := &symbols{data: data, bias: bias, frames: map[uint64][]frame{}}
	for reader := s.data.Reader(); ; reader.SkipChildren() {
		entry, err := reader.Next()
		if err != nil || entry == nil {
			return s
		}
		s.units = append(s.units, &unit{entry: entry, ranges: s.ranges(entry)})
	}
}

// loadedEntryPoint reads AT_ENTRY from the auxiliary vector, or returns 0.
func loadedEntryPoint() uint64 {
	const atEntry = 9
	vector, _ := os.ReadFile("/proc/self/auxv")
	for ; len(vector) >= 16; vector = vector[16:] {
		if binary.NativeEndian.Uint64(vector) == atEntry {
			return binary.NativeEndian.Uint64(vector[8:])
		}
	}
	return 0
}

// ranges leaves out code that the linker discarded, which it places at address 0 or 1.
func (s *symbols) ranges(entry *dwarf.Entry) [][2]uint64 {
	ranges, _ := s.data.Ranges(entry) // what cannot be read holds no address
	return slices.DeleteFunc(ranges, func(r [2]uint64) bool { return r[0] <= 1 })
}

func covers(ranges [][2]uint64, pc uint64) bool {
	return slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= pc && pc < r[1] })
}

func (s *symbols) lookUp(pc uint64) []frame {
	at := slices.IndexFunc(s.units, func(u *unit) bool { return covers(u.ranges, pc) })
	if at < 0 {
		return nil
	}
	u := s.units[at]
	if !u.loaded {
		u.loaded = true
		s.readScopes(u, s.readLines(u))
	}
	at = sort.Search(len(u.lines), func(i int) bool { return u.lines[i].begin > pc }) - 1
	if at < 0 || pc >= u.lines[at].end {
		return nil
	}
	var frames []frame
	next := frame{file: u.lines[at].file, line: u.lines[at].line}
	for i := len(u.scopes) - 1; i >= 0; i-- {
		if scope := u.scopes[i]; covers(scope.ranges, pc) {
			next.function = s.name(scope.entry)
			if scope.entry.Tag == dwarf.TagSubprogram {
				break
			}
			frames, next = append(frames, next), scope.caller
		}
	}
	return append(frames, next)
}

// readLines sorts the whole line table, since a C++ unit's is not in order of address. It returns the
// unit's files.
func (s *symbols) readLines(u *unit) []*dwarf.LineFile {
	reader, err := s.data.LineReader(u.entry)
	if err != nil || reader == nil {
		return nil
	}
	var row dwarf.LineEntry
	discarded := false
	for previous := (dwarf.LineEntry{EndSequence: true}); reader.Next(&row) == nil; previous = row {
		if previous.EndSequence {
			discarded = row.Address <= 1
		} else if !discarded && previous.File != nil && row.Address > previous.Address {
			u.lines = append(u.lines, lineRange{previous.Address, row.Address, previous.File.Name, previous.Line})
		}
	}
	slices.SortFunc(u.lines, func(a, b lineRange) int { return cmp.Compare(a.begin, b.begin) })
	return reader.Files()
}

func (s *symbols) readScopes(u *unit, files []*dwarf.LineFile) {
	reader := s.data.Reader()
	reader.Seek(u.entry.Offset)
	for {
		entry, err := reader.Next()
		if err != nil || entry == nil || (entry.Tag == dwarf.TagCompileUnit && entry.Offset != u.entry.Offset) {
			return
		}
		if entry.Tag != dwarf.TagSubprogram && entry.Tag != dwarf.TagInlinedSubroutine {
			continue
		}
		found := scope{entry: entry, ranges: s.ranges(entry)}
		file, hasFile := entry.Val(dwarf.AttrCallFile).(int64)
		if hasFile && file >= 0 && file < int64(len(files)) && files[file] != nil {
			line, _ := entry.Val(dwarf.AttrCallLine).(int64)
			found.caller = frame{file: files[file].Name, line: int(line)}
		}
		if len(found.ranges) > 0 {
			u.scopes = append(u.scopes, found)
		}
	}
}

// name follows an instance of a function to the declaration that names it.
func (s *symbols) name(entry *dwarf.Entry) string {
	const mostLinks = 4
	for links := 0; entry != nil && links < mostLinks; links++ {
		if name, named := entry.Val(dwarf.AttrName).(string); named {
			return name
		}
		origin, linked := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !linked {
			break
		}
		reader := s.data.Reader()
		reader.Seek(origin)
		entry, _ = reader.Next() // nil ends the search
	}
	return ""
}
