package build

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/internal/build/export"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/program/convention"
)

// entryFile is what the compilers call the code that follows a judged kernel.
const entryFile = "cclgen-entry"

// entryTraits let the entry point look at a function's arguments. A tile may be taken as any type that cannot be
// a slip for its own: void, bytes, a vector or a struct.
const entryTraits = `#include <cstdint>
#include <type_traits>
namespace cclgen_entry {
template <int N, class... A> struct At { using type = void; };
template <class First, class... A> struct At<0, First, A...> { using type = First; };
template <int N, class First, class... A> struct At<N, First, A...> : At<N - 1, A...> {};
template <class F> struct Function { static constexpr int count = -1; template <int N> using Argument = void; };
template <class... A> struct Function<void(A...)> {
  static constexpr int count = sizeof...(A);
  template <int N> using Argument = typename At<N, A...>::type;
};
template <class... A> struct Function<void(A...) noexcept> : Function<void(A...)> {};
template <class T> constexpr int bytes = sizeof(std::conditional_t<std::is_arithmetic_v<T>, T, char>);
template <class T, int Bytes> constexpr bool is_integer = std::is_integral_v<T> && bytes<T> == Bytes;
template <class P, int Bytes, bool Float, bool Output, class T = std::remove_pointer_t<P>>
constexpr bool is_tile = std::is_pointer_v<P> && !(Output && std::is_const_v<T>) &&
    (bytes<T> == 1 || (bytes<T> == Bytes && (Bytes == 2 || std::is_floating_point_v<T> == Float)));
struct Pointer {
  void* address;
  template <class T> operator T*() const { return static_cast<T*>(address); }
};
}
`

// entryPoint is the code that checks the signature of NAME_mpi, and calls it for the harness.
type entryPoint struct {
	symbol       string
	lines        []string
	faults       map[int]string // what an error on each line means
	declarations []string
	values       []string
}

func newEntryPoint(p *program.Program) (*entryPoint, error) {
	declarations, err := export.Declarations(p)
	if err != nil {
		return nil, err
	}
	declarations = append(declarations, "MPI_Fint comm", "uint8_t* workspace", "int64_t workspace_bytes")
	c, count := convention.Of(p), len(declarations)
	e := &entryPoint{symbol: c.Symbol, faults: map[int]string{}, declarations: declarations}
	e.line("does not define one function called "+c.Symbol, "using cclgen_function = cclgen_entry::Function<decltype(::%s)>;", c.Symbol)
	e.line(fmt.Sprintf("has a %s that does not take %d arguments and return void", c.Symbol, count),
		"static_assert(cclgen_function::count == %d);", count)
	for _, t := range c.Tensors {
		e.argument(fmt.Sprintf("cclgen_entry::Pointer{tensors[%d]}", t.Index),
			fmt.Sprintf("cclgen_entry::is_tile<%%s, %d, %t, %t>", t.Type.DType.Bytes(), t.Type.DType.IsFloat(), t.IsOutput))
	}
	const isInt64 = "cclgen_entry::is_integer<%s, 8>"
	for _, s := range c.Scalars {
		if s.IsParam {
			e.argument(fmt.Sprintf("params[%d]", s.Index), "std::is_same_v<%s, double>")
		} else {
			e.argument(fmt.Sprintf("sizes[%d]", s.Index), isInt64)
		}
	}
	e.argument("comm", "cclgen_entry::is_integer<%s, 4>")
	e.argument("cclgen_entry::Pointer{workspace}", "std::is_pointer_v<%s>")
	e.argument("workspace_bytes", isInt64)
	e.line(fmt.Sprintf(`has a %s that is static or lacks extern "C", so a caller could not find it`, c.Symbol),
		`extern "C" decltype(::%s) %[1]s;`, c.Symbol)
	e.line("", `extern "C" __attribute__((visibility("default"))) void cclgen_judge_entry([[maybe_unused]] void* const* tensors, `+
		"[[maybe_unused]] const int64_t* sizes, [[maybe_unused]] const double* params, int comm, "+
		"void* workspace, int64_t workspace_bytes) { ::%s(%s); }",
		c.Symbol, strings.Join(e.values, ", "))
	return e, nil
}

func (e *entryPoint) line(fault, format string, args ...any) {
	e.lines = append(e.lines, fmt.Sprintf(format, args...))
	e.faults[len(e.lines)] = fault
}

// argument passes the next one, whose type must pass test.
func (e *entryPoint) argument(value, test string) {
	index := len(e.values)
	e.values = append(e.values, value)
	e.line(fmt.Sprintf("has a %s whose argument %d does not fit `%s`", e.symbol, index+1, e.declarations[index]),
		"static_assert("+test+");", fmt.Sprintf("cclgen_function::Argument<%d>", index))
}

// source includes the user's file, which so keeps its name, its lines and its own headers.
func (e *entryPoint) source(path string) []byte {
	return fmt.Appendf(nil, "#include \"%s\"\n%s#line 1 \"%s\"\n%s\n", path, entryTraits, entryFile, strings.Join(e.lines, "\n"))
}

// These match a compiler's first error, as g++, hipcc and nvcc write it, and its mentions of the including file.
var (
	firstError   = regexp.MustCompile(`(?m)^(.*?)[:(](\d+)(?::\d+|\)): (?:fatal |catastrophic )?error`)
	includedHere = regexp.MustCompile(`(?m)^(In file included| +) from .*` + entryFile + `\.\w+:1[:,]\n`)
)

// explain returns what a compiler's output means, if its first error is in the entry point.
func (e *entryPoint) explain(output string) (fault string, ok bool) {
	match := firstError.FindStringSubmatch(output)
	if match == nil || match[1] != entryFile {
		return "", false
	}
	line, _ := strconv.Atoi(match[2]) // it is digits
	signature := fmt.Sprintf(`extern "C" void %s(%s)`, e.symbol, strings.Join(e.declarations, ", "))
	return e.faults[line] + "; the recipe needs\n  " + signature, e.faults[line] != ""
}
