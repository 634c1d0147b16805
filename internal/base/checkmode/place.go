package checkmode

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// RawPlace is a place as the device gives it.
type RawPlace struct {
	Rank             int
	What, File, Step string
	Line             int
	Stack            []uint64
	Incidental       bool
}

// frame is a line of a function, which may have been inlined.
type frame struct {
	file     string
	line     int
	function string
}

// libraryFile matches the system's headers, those that stand in for the vendors', and the runtime.
var libraryFile = regexp.MustCompile(`^/usr/include/|/include/c\+\+/|/lib/(gcc|clang)/|/sysroot/|` +
	`(^|/)(cclgen_cpu|cpu/include|handwritten/include|internal/harness/judge)/|(^|/)cclgen-entry$|` +
	`(^|/)cclgen_(cpu|check)\w*\.h$|/cpu/checked/\w+\.(cpp|h)$|(^|/)bridge\w*\.(cpp|h)$|` +
	`\.(go|s|c)$|^cgo-|/cgo-|<built-in>`)

// The compiler's two records of where a call is may pick different lines of one statement.
const statementLines = 4

const launch = "a kernel launch"

func (r RawPlace) isAt(f frame) bool {
	return path.Base(f.file) == path.Base(r.File) && max(f.line-r.Line, r.Line-f.line) < statementLines
}

// Resolve finds the source lines of a place in this process.
func (r RawPlace) Resolve() Place { return r.resolve(ownBinary) }

func (r RawPlace) resolve(lookUp func(returnAddress uint64) []frame) Place {
	var frames []frame
	for _, pc := range r.Stack {
		frames = append(frames, lookUp(pc)...)
	}
	frames = slices.DeleteFunc(frames, func(f frame) bool { return f.line == 0 || libraryFile.MatchString(f.file) })
	frames = upToSchedule(frames)
	if r.Line > 0 && r.File != "" && !libraryFile.MatchString(r.File) {
		switch {
		case len(frames) > 0 && r.isAt(frames[0]):
			frames = frames[1:]
		case len(frames) > 1 && r.What == launch && r.isAt(frames[1]): // <<<>>> submits from inside the kernel's function
			frames = frames[2:]
		}
		frames = slices.Insert(frames, 0, frame{file: r.File, line: r.Line})
	}
	place := Place{Rank: r.Rank, What: r.What, Step: r.Step, Stack: []string{}}
	for _, f := range frames {
		place.Stack = append(place.Stack, fmt.Sprintf("%s:%d", path.Base(f.file), f.line))
	}
	place.Stack = slices.Compact(place.Stack)
	if len(frames) > 0 {
		place.File, place.Line = path.Base(frames[0].file), frames[0].line
	}
	return place
}

// upToSchedule drops the frames of a generated source's C entry points, which are the same for every
// place. Each of them passes a lambda to guarded, and most lambdas only call into the schedule.
func upToSchedule(frames []frame) []frame {
	end := slices.IndexFunc(frames, func(f frame) bool { return strings.HasPrefix(f.function, "guarded") })
	if end < 1 {
		return frames
	}
	if end >= 2 && slices.Contains([]string{"start", "resize", "release"}, frames[end-2].function) {
		end--
	}
	return frames[:end]
}
