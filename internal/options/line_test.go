package options

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestRead(t *testing.T) {
	flags := Flags{
		{Name: "size", Value: "N"}, {Name: "json"}, {Name: "plan", Value: "PASS", Optional: true},
		{Short: "o", Name: "output", Value: "FILE"}, {Short: "b", Name: "minbytes", Value: "N", Getopt: true},
	}
	for words, want := range map[string]string{
		"a --size m=3 b -size=n=4": "[--size=m=3 --size=n=4] [a b]",
		"--json a --json=false":    "[--json=true --json=false] [a]",
		"-b8 -b=9 -b -1 -o -x":     "[--minbytes=8 --minbytes=9 --minbytes=-1 --output=-x] []",
		"--plan a --plan=fuse":     "[--plan= --plan=fuse] [a]",
		"- -h -- --json -b8":       "[] [- --json -b8]",
		"-out=x":                   `unknown flag "-out"`,
		"--=x":                     `unknown flag "--"`,
		"-o -b8":                   "-o needs a value: write -o FILE",
		"--size --other":           "--size needs a value: write --size N",
		"--plan=":                  "--plan needs a value: write --plan=PASS",
		"--json=maybe --size":      `--json "maybe": give true, false or no value`,
	} {
		line := flags.Read(strings.Fields(words))
		got := fmt.Sprint(line.Args(flags), line.Operands)
		if err := line.Err(); err != nil {
			got = err.Error()
		}
		assert.Equal(t, want, got, words)
	}
}

func TestSalvageSkipsOnlyWhatIsWrong(t *testing.T) {
	o := Salvage(strings.Fields("--iters many --launcher env --launcher bad stray --typo=1 --json --seed --timeout 5 --ranks"))
	assert.Equal(t, []any{Auto, "env", true, 5 * time.Second, Auto}, []any{o.Iters, o.Launcher, o.JSON, o.Timeout, o.Ranks})
}
