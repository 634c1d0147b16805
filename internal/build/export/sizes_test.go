package export

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cclgen/cclgen/internal/build/toolchain"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/program"
)

func TestDealAgreesWithBind(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the test leaves the device's symbols unresolved, which takes GNU's linker")
	}
	p := load(t, awkward)
	dir := exported(t, p, gpu.CUDA, false)
	cxx, err := toolchain.FindCXX()
	require.NoError(t, err)
	binary := filepath.Join(dir, "deal")
	run(t, ".", cxx[0], append(cxx[1:], "-std=c++17", "-Wall", "-Wextra", "-Werror", "-DCCLGEN_NO_MPI",
		"-I../../../runtime/cpu/include", "-I../../../runtime/abi",
		fmt.Sprintf("-DHEADER=%q", filepath.Join(dir, p.Name+".h")), "-DDEAL=odd_names_v2_deal",
		fmt.Sprint("-DSIZES=", len(p.SettableSizes())), fmt.Sprint("-DTABLES=", len(p.Splits())),
		"testdata/deal.cpp", "-x", "c++", filepath.Join(dir, p.Name+".cu"),
		"-static", "-Wl,--unresolved-symbols=ignore-all", "-o", binary)...)

	random := rand.New(rand.NewPCG(1, 2))
	var cases, wanted []string
	for range 3000 {
		line, tables := randomCase(t, p, random)
		cases, wanted = append(cases, line), append(wanted, tables)
	}
	command := exec.CommandContext(t.Context(), binary)
	command.Stdin = strings.NewReader(strings.Join(cases, "\n"))
	output, err := command.Output()
	require.NoError(t, err)
	got, accepted := strings.Split(string(output), "\n"), 0
	require.Len(t, got, len(cases)+1)
	for i, tables := range wanted {
		if tables == "" {
			require.Regexp(t, `^odd-names.v2.cu:\d+: bad sizes: `, got[i], cases[i])
			continue
		}
		require.Equal(t, tables, got[i], cases[i])
		accepted++
	}
	assert.Greater(t, accepted, len(cases)/10)
	assert.Less(t, accepted, len(cases)*9/10)
}

// randomCase returns a line for deal.cpp, and the tables that Bind gives, or "" if it refuses.
func randomCase(t *testing.T, p *program.Program, random *rand.Rand) (line, tables string) {
	ranks, width := 1+random.IntN(6), 1+random.Int64N(3)
	base, err := p.Bind(1, map[string]int64{"max": width, "int": width * random.Int64N(13)})
	require.NoError(t, err)
	sizes, blocks := map[string]int64{}, map[string][]int64{}
	line = fmt.Sprint(ranks)
	rows := 1 + random.IntN(2-ranks%2)
	base.Sizes["rows"], base.Sizes["cols"] = int64(rows), int64(ranks/rows)
	for _, name := range p.SettableSizes() {
		sizes[name] = base.Sizes[name]
		if random.IntN(20) == 0 {
			sizes[name] = random.Int64N(5) - 1
		}
		line += fmt.Sprint(" ", sizes[name])
	}
	for i, split := range p.Splits() {
		var lengths []int64
		if left := sizes[split.Axis]; random.IntN(4) == 0 && left >= 0 {
			for range ranks/rows - 1 {
				lengths = append(lengths, random.Int64N(left+1))
				left -= lengths[len(lengths)-1]
			}
			lengths = append(lengths, left)
			blocks[p.SettableBlocks()[i]] = lengths
		}
		line += fmt.Sprint(" ", len(lengths), " ", strings.Trim(fmt.Sprint(lengths), "[]"))
	}
	if binding, err := p.BindBlocks(ranks, sizes, blocks); err == nil {
		for _, split := range p.Splits() {
			tables += strings.Trim(fmt.Sprint(binding.Blocks[split]), "[]") + " "
		}
	}
	return line, tables
}
