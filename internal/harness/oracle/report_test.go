package oracle

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func ofGeneratedX(t *testing.T, steps string) fixture {
	f := load(t, 2, fmt.Sprintf(`
sizes: {n: 1000}
inputs: {x: {dtype: f32, shape: [n], split: n}}
outputs: {out: {dtype: f32, shape: [n], split: n}}
steps: {out: "%s"}`, steps))
	f.settings.Generated = true
	return f
}

func TestClosenessIsStated(t *testing.T) {
	for steps, within := range map[string][2]float64{
		"x":                   {0, 0},
		"exp(x)":              {2e-7, 1e-6},
		"(x + 10000) - 10000": {5e-4, 2e-3},
		"x * 0.3 - x * 0.3":   {1e-8, 1e-6}, // it is rightly zero, which is told by the size of x
	} {
		report := ofGeneratedX(t, steps).judge(make([]float64, 1000)...)
		assert.GreaterOrEqual(t, report.Within(), within[0], steps)
		assert.LessOrEqual(t, report.Within(), within[1], steps)
		assert.EqualValues(t, 1000, report.Checked(), steps)
		assert.Empty(t, report.Doubt(), steps)
	}
}

func TestElementsThatShowNothingDoNotCount(t *testing.T) {
	nans := fillWith(make([]float64, 1000), nan)
	for steps, doubt := range map[string]string{
		"log(x - 2)":                  "make NaN of 1000 of the 1000 elements",
		"(x + 1.0e+8) - 1.0e+8":       "accept nearly any value",
		"1 / (x * 0.3 - x * 0.3)":     "accept nearly any value",
		"(x + 3000000.5) - 3000000.5": "rounding alone can move it by",
	} {
		report := ofGeneratedX(t, steps).judge(nans...)
		assert.Contains(t, report.Doubt(), doubt, steps)
	}

	few := ofGeneratedX(t, "log(x + 0.9)").judge(nans...)
	assert.InDelta(t, 950, few.Checked(), 25)
	assert.Empty(t, few.Doubt())

	given := ofGeneratedX(t, "log(x - 2)")
	given.settings.Generated = false
	report := given.judge(nans...)
	assert.EqualValues(t, 1000, report.Checked(), "the user's own inputs may call for NaN")
}

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{0.00391: "0.4%", 0.123: "13%", 1.01e-7: "0.000011%", 2e-16: "2e-14%", 2.5: "250%"} {
		assert.Equal(t, want, Percent(share))
	}
}
