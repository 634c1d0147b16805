package handwritten

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// In what is wanted, L stands for the start of a launch, and spaces do not count.
var translations = map[string]string{
	`k<<<g, b>>>(x);`:                           `L g, b), k(x));`,
	`k << < g, b >> > ();`:                      `L g, b), k());`,
	`a::b<T, c<d<int>>>::template k<(1>2)>`:     ``,
	`a::b<c<d>>::template k<(1>2)><<<g, b>>>()`: `L g, b), a::b<c<d>>::template k<(1>2)>())`,
	`k<1 << 4, N <= 2><<<n >> 1, b>>>(x >> 2);`: `L n >> 1, b), k<1 << 4, N <= 2>(x >> 2));`,
	`k<<<f<a<b<c>>>(n), size<T>>>>(x);`:         `L f<a<b<c>>>(n), size<T>), k(x));`,
	`if (a < b) ::k<<<1, 1>>>(); else`:          `if (a < b) L 1, 1), ::k()); else`,
	`if (a) (*p)<<<1, 1>>>();`:                  `if (a) L 1, 1), (*p)());`,
	`else (k<T>)<<<1, 1>>>();`:                  `else L 1, 1), (k<T>)());`,
	`return self->table[i].k<<<1, 1>>>();`:      `return L 1, 1), self->table[i].k());`,
	`case 1: pick<T>(n)<<<{1, 2}, 1>>>({3});`:   `case 1: L {1, 2}, 1), pick<T>(n)({3}));`,
	`c ? j<<<1, 2>>>() : k<<<3, 4>>>();`:        `c ? L 1, 2), j()) : L 3, 4), k());`,
	"k<<<1'000,\n# 7 \"a<<<\"\n'>'>>>(\n\")\")": "L 1'000,\n# 7 \"a<<<\"\n'>'), k(\n\")\"))",

	`friend S& operator<<<T>(S&, A<B<C<T>>>(x));`: ``,
	`s = "k<<<1, 1>>>() \" __shared__";`:          ``,
	`s = R"x(")k<<<1, 1>>>())x";`:                 ``,
	"// k<<<1, 1>>>()\n/* k<<<1, 1>>>() */":       ``,
	`k<<<1, 1>>>;`:                                ``,
	`<<<1, 1>>>();`:                               ``,
	`__attribute__((__noinline__)) void f();`:     ``,
	`void host() { asm("pause"); }`:               ``,

	`__device__ __noinline__ void f() { asm volatile("" ::: "memory"); }`: `__attribute__((noinline)) void f() { asm volatile("" ::: "memory"); }`,
	`__global__ void __launch_bounds__(64) k(int);`:                       `void k(int);`,
	`void f() { static __shared__ int a[2]; }`:                            `void f() { static thread_local __attribute__((aligned(::cclgen_kernel::shared_alignment))) int a[2]; ::cclgen_kernel::share(a); }`,
	`namespace n { extern __shared__ int a[]; }`:                          `namespace n { extern __thread int a[] __asm__("cclgen_dynamic_shared"); }`,
	`void f() { __shared__ extern P<A, B> a[][4]; }`:                      `void f() { P<A, B> (&a)[][4] = reinterpret_cast<decltype(a)>(::cclgen_dynamic_shared); }`,
	`__device__ __constant__ int a[2] = {1}, b;`:                          `int a[2] = {1}, b; V3(a); V12(b);`,
	`__device__ bool operator==(A, A) { return 1; }`:                      `bool operator==(A, A) { return 1; }`,
	`auto f = [] __device__ { return 1; };`:                               `auto f = [] { return 1; };`,
	`extern __device__ int a;`:                                            `extern int a;`,
}

func TestTranslate(t *testing.T) {
	expand := strings.NewReplacer("L ", "(::cclgen_kernel::Launch(", "V", "static const ::cclgen_kernel::Variable cclgen_variable_")
	for source, want := range translations {
		got, err := translate(source)
		require.NoError(t, err, source)
		if want == "" {
			assert.Equal(t, source, got)
			continue
		}
		assert.Equal(t, strings.ReplaceAll(expand.Replace(want), " ", ""), strings.ReplaceAll(got, " ", ""), source)
	}
}

func TestTranslateNamesWhatIsUnsupported(t *testing.T) {
	for statement, name := range map[string]string{
		`asm volatile("mov.u32 %0, %laneid;" : "=r"(x));`: "inline assembly in device code",
		`child<<<1, 1>>>();`:                              "a launch from device code",
	} {
		_, err := translate("# 1 \"other.h\"\n\n# 40 \"my \\\"k\\\".cu\" 2\n__global__ void k() {\n" + statement + "\n}")
		assert.Equal(t, &UnsupportedError{Name: name, File: `my "k".cu`, Line: 41}, err)
	}
}

func FuzzTranslate(f *testing.F) {
	for source := range translations {
		f.Add(source)
	}
	f.Add("template <class T>\n__global__ void __launch_bounds__(64,\n2) k(T a,\nint b = 1) {\n}")
	f.Fuzz(func(t *testing.T, source string) {
		list := split(source)
		require.Equal(t, source, list.String())
		for _, token := range list {
			if strings.Contains(token.text, "\n") {
				return // a raw string, which a kernel's name or parameters would repeat
			}
		}
		if got, err := translate(source); err == nil {
			require.Equal(t, strings.Count(source, "\n"), strings.Count(got, "\n"), got)
		}
	})
}
