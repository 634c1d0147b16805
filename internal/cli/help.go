package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/runner"
)

var rootFlags = options.Flags{{Name: "version", Usage: "print cclgen's version"}}

// Overview is what holds for all commands.
var Overview = []Topic{
	{Text: `RECIPE is a file. Where no file has the name, it may be that of a shipped recipe:
    cclgen run moe --ranks 4
Flags may come before or after it, with a space or = before a value. Whatever follows -- is a path. Results go to stdout, and all else to stderr, where a terminal also shows progress.
A flag that names a file to write takes a new path, an empty file, or a file of the kind that it writes. Anything else is refused before the work starts. A link is followed, and a file is replaced whole or not at all.`},
	{"Exit codes", `- 0: success
- 1: a wrong result, a hang or a finding; stale files, a regression or a missed target
- 2: a bad recipe, input file or flag, or one of your files is in the way
- 3: the environment: a compiler, library or GPU is missing, a build failed, a folder cannot be written
- 4: no verdict: too little of an output could be judged, or compare cannot decide
- 128+n: signal n ended the build or killed the built binary`},
	{"The build cache", `Binaries are kept with their sources in $CCLGEN_CACHE, or else in the user's cache folder (~/.cache/cclgen on Linux). Those unused for 30 days are removed, and all may be deleted while no build runs.
A change of the sources, the target, the compilers, the vendor's libraries or a variable such as CGO_CXXFLAGS gives a new build. A compiler that changes behind a wrapper script is not seen: delete the cache then.
Builds use no network, and ignore GOFLAGS, GOWORK, GOOS, GOARCH, GOAMD64 and CGO_ENABLED.`},
}

// newApp leaves urfave/cli the choice of a command and the help. Flags are read by package options, as a harness's are.
func newApp(r *runner.Runner) *cli.App {
	app := &cli.App{
		Name: "cclgen", HelpName: "cclgen",
		Usage:           "compile a recipe for a distributed kernel to Go, CUDA and HIP",
		UsageText:       "cclgen COMMAND [RECIPE] [flags]",
		Description:     helpText(Overview),
		Flags:           helpFlags(rootFlags),
		SkipFlagParsing: true,
		Action:          noCommand,
		Writer:          r.Stdout, ErrWriter: r.Stderr,
		ExitErrHandler: func(*cli.Context, error) {}, // the default one ends the process
	}
	for _, command := range Commands() {
		topics := append([]Topic{{"Examples", "    " + strings.Join(command.Examples, "\n    ")}}, command.Topics...)
		if command.Page != "" {
			topics = append(topics, Topic{Text: "docs/" + command.Page + " has more."})
		}
		app.Commands = append(app.Commands, &cli.Command{
			Name: command.Name, Usage: command.Summary, UsageText: command.Usage(), Description: helpText(topics),
			Flags:           helpFlags(command.Flags),
			SkipFlagParsing: true,
			HideHelpCommand: true, // a recipe may be called help
			Action:          func(ctx *cli.Context) error { return command.start(r, ctx) },
		})
	}
	return app
}

// helpFlag is a flag that urfave/cli only prints.
type helpFlag struct {
	cli.BoolFlag
	line string
}

func (f *helpFlag) String() string { return f.line }

func helpFlags(flags options.Flags) (shown []cli.Flag) {
	for _, flag := range flags.Offered() {
		shown = append(shown, &helpFlag{cli.BoolFlag{Name: flag.Name}, flag.String()})
	}
	return shown
}

// Blocks splits the text into paragraphs, lists and runs of code.
func (t Topic) Blocks() (blocks []string) {
	for line := range strings.SplitSeq(t.Text, "\n") {
		if last := len(blocks) - 1; last >= 0 && (line[:2] == "- " || line[:2] == "  ") && blocks[last][:2] == line[:2] {
			blocks[last] += "\n" + line
		} else {
			blocks = append(blocks, line)
		}
	}
	return blocks
}

func helpText(topics []Topic) string {
	const width = 100
	var parts []string
	for _, topic := range topics {
		if topic.Title != "" {
			parts = append(parts, topic.Title+":")
		}
		for _, block := range topic.Blocks() {
			lines := strings.Split(block, "\n")
			for i, line := range lines {
				if strings.HasPrefix(line, "- ") {
					lines[i] = strings.Join(wrap(line, width), "\n  ")
				} else if line[0] != ' ' {
					lines[i] = strings.Join(wrap(line, width), "\n")
				}
			}
			parts = append(parts, strings.Join(lines, "\n"))
		}
	}
	return strings.Join(parts, "\n\n")
}

// wrap breaks text between words, into lines of at most width bytes where it can.
func wrap(text string, width int) []string {
	var lines []string
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
