package export

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/ir"
)

// reservedWords are keywords of C and C++, lower-case macros of common headers, and what NAME_mpi itself names.
var reservedWords = strings.Fields(`
	alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield compl
	concept const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else
	enum explicit export extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
	nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return short signed
	sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid
	typename typeof typeof_unqual union unsigned using virtual void volatile while xor xor_eq
	complex errno imaginary linux math_errhandling max min noreturn sched_priority stderr stdin stdout unix
	blockDim blockIdx gridDim threadIdx warpSize
	comm params tensors workspace workspace_bytes`)

// mayBeTaken matches the forms that the system's and the vendors' macros and types have.
var mayBeTaken = regexp.MustCompile(`^(I|[A-Z][A-Z0-9_].*|(cu|cuda|cublas|hip|hipblas|nccl)[A-Z].*|(sa|si|st|ompi|cclgen)_.*|.*_t)$`)

// argumentNames returns a distinct C and C++ name for each of a recipe's names: the name itself if that
// is safe, and else one that ends in an underscore.
func argumentNames(wanted []string) []string {
	names := make([]string, len(wanted))
	var claimed ir.Names
	for i, name := range wanted {
		names[i] = claimed.Claim(name)
		if first := names[i][0]; first >= '0' && first <= '9' {
			names[i] = claimed.Claim("arg_" + names[i])
		}
		if slices.Contains(reservedWords, names[i]) || mayBeTaken.MatchString(names[i]) {
			names[i] += "_" // no claimed name ends so
		}
	}
	return names
}
