package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cclgen/cclgen/internal/build/toolchain"
)

// probeEnv gives untranslated answers, and keeps go from fetching a toolchain and hipcc from calling nvcc.
var probeEnv = []string{"LC_ALL=C", "GOTOOLCHAIN=local", "HIP_PLATFORM=amd"}

// killGrace bounds the wait for a killed program: one that is stuck in a GPU's driver never ends.
const killGrace = time.Second

// ask runs a program within the time limit. Its error is one short line.
func (d Doctor) ask(ctx context.Context, command toolchain.Command, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, d.Limit, fmt.Errorf("it gave no answer within %v", d.Limit))
	defer cancel()
	type answer struct {
		output []byte
		err    error
	}
	answers := make(chan answer, 1)
	go func() {
		output, err := command.Run(ctx, "", slices.Concat(probeEnv, d.extraEnv), args...)
		answers <- answer{output, err}
	}()
	var a answer
	select {
	case a = <-answers:
	case <-time.After(d.Limit + killGrace):
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if a.err != nil {
		return "", fmt.Errorf("%.240s", strings.Join(strings.Fields(a.err.Error()), " "))
	}
	return string(a.output), nil
}

var dottedNumber = regexp.MustCompile(`(?:\s|\bgo|\bV)(\d+(?:\.\d+)+)`)

// versionIn finds a version in a program's answer, on the first line that holds the marker and one.
func versionIn(answer, marker string) string {
	for line := range strings.Lines(answer) {
		// What is in brackets is the packager's.
		line = " " + bracketed.ReplaceAllString(line, "")
		if _, rest, ok := strings.Cut(line, marker); ok {
			if match := dottedNumber.FindStringSubmatch(rest); match != nil {
				return match[1]
			}
		}
	}
	return ""
}

var bracketed = regexp.MustCompile(`\([^)]*\)`)

// program describes the result of a search for a program, with the version that it gives for args.
func (d Doctor) program(ctx context.Context, command toolchain.Command, notFound error, marker string, args ...string) Item {
	if notFound != nil {
		return missing(notFound)
	}
	item := Item{Status: OK, Path: strings.Join(command, " ")}
	answer, err := d.ask(ctx, command, args...)
	if err != nil {
		return item.broken("%v; repair or reinstall it", err)
	}
	item.Version = versionIn(answer, marker)
	return item
}

// onPath examines a program, or says how to get it.
func onPath(name, fix string, examine func(context.Context, toolchain.Command) Item) func(context.Context) Item {
	return func(ctx context.Context) Item {
		path, err := exec.LookPath(name)
		if err != nil {
			return missing(fmt.Errorf("%s is not on PATH; %s", name, fix))
		}
		return examine(ctx, toolchain.Command{path})
	}
}

func missing(err error) Item { return Item{Status: Missing, Detail: err.Error()} }

func (i Item) broken(format string, args ...any) Item {
	i.Status, i.Detail = Broken, fmt.Sprintf(format, args...)
	return i
}
