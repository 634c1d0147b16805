package cli

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/cclgen/cclgen/internal/compiler/check"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/tools/starter"
)

// completeRequest is the first argument when a shell's script asks for candidates. The scripts know
// no commands or flags, so an installed one does not go stale.
const completeRequest = "__complete"

//go:embed shells
var shellScripts embed.FS

var (
	shells           = []string{"bash", "zsh", "fish"}
	recipeExtensions = []string{".yaml", ".yml", ".json"}
	flagChoices      = map[string][]string{
		"backend":        {"cpu", "cuda", "hip"},
		"dialect":        {"cuda", "hip"},
		"expect-network": {"IB", "Socket", "Libfabric", "Libfabric/cxi", "Libfabric/efa"},
		"arch":           {"sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120", "gfx90a", "gfx942", "gfx950", "gfx1100"},
	}
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a script that completes commands, flags and recipes in a shell",
		UsageText:   "cclgen completion " + strings.Join(shells, "|"),
		Description: "Example, in ~/.bashrc:\n\n   source <(cclgen completion bash)",
		Action:      printCompletionScript,
	}
}

func printCompletionScript(c *cli.Context) error {
	script, err := shellScripts.ReadFile("shells/" + c.Args().First())
	if err != nil || c.NArg() != 1 {
		return fmt.Errorf("completion takes one of the shells %s; write `cclgen completion bash`", strings.Join(shells, ", "))
	}
	_, err = c.App.Writer.Write(script)
	return err
}

// complete returns what the last of the words, which follow the program's name, could become.
func complete(app *cli.App, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	before, typed := words[:len(words)-1], words[len(words)-1]
	var candidates []string
	switch {
	case len(before) == 0 && strings.HasPrefix(typed, "-"):
		candidates = flagNames(app.Flags)
	case len(before) == 0, len(before) == 1 && before[0] == "help":
		candidates = append(commandNames(app), "help")
	case app.Command(before[0]) != nil:
		candidates = readPartialLine(app.Command(before[0]), before[1:]).candidates(typed)
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool {
		return !strings.HasPrefix(candidate, typed) || strings.Contains(candidate, "\n")
	})
}

func flagNames(flags []cli.Flag) []string {
	var names []string
	for _, flag := range flags {
		names = append(names, dashed(flag.Names()[0]))
	}
	return append(names, "--help")
}

// partialLine is a command's line up to the word that is being typed.
type partialLine struct {
	command   *cli.Command
	arguments []string
	awaiting  *textFlag // the flag whose value comes next, or nil
}

func readPartialLine(command *cli.Command, words []string) partialLine {
	line := partialLine{command: command}
	for _, word := range words {
		name, _, hasValue := splitFlag(word)
		if line.awaiting != nil {
			line.awaiting = nil
		} else if name == "" && word != "--" {
			line.arguments = append(line.arguments, word)
		} else if flag, err := findFlag(command, name); err == nil && !hasValue && flag.spec.Value != "" {
			line.awaiting = flag
		}
	}
	return line
}

func (l partialLine) candidates(typed string) []string {
	name, value, hasValue := splitFlag(typed)
	flag, err := findFlag(l.command, name)
	switch {
	case l.awaiting != nil:
		return l.values(l.awaiting, typed)
	case hasValue && err == nil:
		var whole []string
		for _, candidate := range l.values(flag, value) {
			whole = append(whole, strings.TrimSuffix(typed, value)+candidate)
		}
		return whole
	case l.command.Name == "compare" && !strings.HasPrefix(typed, "-"):
		return paths(typed, func(string) bool { return true })
	case strings.HasPrefix(typed, "-"), len(l.arguments) > 0 && !strings.Contains(l.command.UsageText, "..."):
		return flagNames(l.command.Flags)
	case l.command.Name == "completion":
		return slices.Clone(shells)
	case l.command.Name == "init":
		return starter.Names()
	case strings.Contains(l.command.UsageText, "RECIPE"):
		isRecipe := func(file string) bool { return slices.Contains(recipeExtensions, filepath.Ext(file)) }
		return append(paths(typed, isRecipe), starter.Names()...)
	}
	return flagNames(l.command.Flags)
}

func (l partialLine) values(flag *textFlag, typed string) []string {
	var names []string
	switch {
	case flag.spec.Value == "FILE", flag.spec.Value == "DIR":
		return paths(typed, func(string) bool { return flag.spec.Value == "FILE" })
	case l.command.Name == benchName && benchChoices(flag, l, typed) != nil:
		return benchChoices(flag, l, typed)
	case flag.Name == "size":
		for _, name := range l.recipe().SettableSizes() {
			names = append(names, name+"=")
		}
	case flag.Name == "blocks":
		for _, name := range l.recipe().SettableBlocks() {
			names = append(names, name+"=")
		}
	case flag.Name == "preset":
		names = l.recipe().PresetNames()
	case flag.Name == "param":
		for _, param := range l.recipe().Params {
			names = append(names, param.Name+"=")
		}
	}
	return append(names, flagChoices[flag.Name]...)
}

// recipe is the one on the line, or an empty one. A pipe is left unread.
func (l partialLine) recipe() *program.Program {
	var p *program.Program
	if len(l.arguments) > 0 {
		name := l.arguments[0]
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			p, _ = check.Load(name)
		} else if text, ok := starter.Shipped(name); ok {
			p, _ = check.Source(name, text)
		}
	}
	if p == nil {
		return &program.Program{}
	}
	return p
}

// paths lists the folder that typed is in: its folders, each with a slash, and its wanted files.
func paths(typed string, wanted func(file string) bool) []string {
	dir, stem := filepath.Split(typed)
	actual := dir
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
		actual = home + dir[1:]
	}
	var found []string
	entries, _ := os.ReadDir(actual + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, stem) || stem == "" && strings.HasPrefix(name, ".") {
			continue
		}
		if info, err := os.Stat(actual + name); err == nil && info.IsDir() {
			found = append(found, dir+name+"/")
		} else if wanted(name) {
			found = append(found, dir+name)
		}
	}
	return found
}
