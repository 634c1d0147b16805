package options

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWorkersAreClamped(t *testing.T) {
	for args, want := range map[string][]any{
		"":                                  {1, false},
		"--workers 1":                       {1, false},
		"--workers 16":                      {16, false},
		"--workers 17":                      {16, true},
		"--workers 4 --workers=4":           {4, false},
		"--workers 99 --workers 99":         {16, true},
		"--workers 99999999999999999999999": {16, true},
	} {
		o := parsed(t, args)
		assert.Equal(t, want, []any{o.Workers.Count(), o.Workers.Clamped()}, args)
	}
}

func TestBadWorkersAreRefused(t *testing.T) {
	for _, value := range []string{"0", "00", "-1", "+2", "2.0", "1e1", "0x4", "4x", "x4", "1x1", " 4", "2,4", "٤"} {
		_, err := Parse([]string{"--workers=" + value})
		assert.ErrorContains(t, err, "give a whole number of at least 1", value)
	}
	for _, pair := range [][2]string{{"99", "100"}, {"16", "17"}, {"2", "4"}, {"4", "04"}} {
		_, err := Parse([]string{"--workers", pair[0], "--workers", pair[1]})
		assert.ErrorContains(t, err, "already given as "+pair[0])
	}
}
