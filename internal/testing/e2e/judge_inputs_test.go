package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/cclgen/cclgen/internal/build"
)

func TestOtherKindsOfInputShowAMissingGuard(t *testing.T) {
	line := judgeLine(t, "testdata/judge/guarded.yaml", build.Request{}, "testdata/judge/guarded.cu")
	run := func(fault int, cases string) outcome {
		return execute(t, "env", append(line, "--iters", "1", "--size", "rows=32", "--param", fmt.Sprint("fault=", fault), "--case", cases)...)
	}

	assert.Regexp(t, `^PASS (?s).*\n  cases: padding, edges, large, small, negative, nan, inf, minus_inf, peaks\n`+
		`  untested: in step c_normed, min\(.*, 2\) never took 2\n  sizes`, run(0, "all").stdout)
	assert.Contains(t, run(0, "none").stdout, "untested: in step tame, abs(y) < inf was never false\n")
	for i, name := range []string{"large", "negative", "peaks", "padding", "small", "nan", "minus_inf"} {
		assert.Regexp(t, `^PASS`, run(i+1, "none").stdout, name)
		assert.Regexp(t, `^FAIL .*this was case `+name, run(i+1, name).stdout)
	}
}
