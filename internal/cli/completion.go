package cli

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/program"
	"github.com/cclgen/cclgen/internal/tools/source"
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
)

func completionCommand() *Command {
	return &Command{
		Name: "completion", Operands: strings.Join(shells, "|"),
		Summary: "print a script that completes commands, flags, recipes and their sizes in a shell",
		Examples: []string{
			"source <(cclgen completion bash)   # in ~/.bashrc",
			"source <(cclgen completion zsh)    # in ~/.zshrc, after compinit",
			"cclgen completion fish | source    # in ~/.config/fish/config.fish",
		},
		run: printCompletionScript,
	}
}

func printCompletionScript(c *call) error {
	script, err := shellScripts.ReadFile("shells/" + strings.Join(c.Operands, ""))
	if err != nil || len(c.Operands) != 1 {
		return fmt.Errorf("completion takes one of the shells %s; write `cclgen completion bash`", strings.Join(shells, ", "))
	}
	_, err = c.Stdout.Write(script)
	return err
}

// complete returns what the last of the words, which follow the program's name, could become.
func complete(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	before, typed := words[:len(words)-1], words[len(words)-1]
	var candidates []string
	switch {
	case len(before) == 0 && strings.HasPrefix(typed, "-"):
		candidates = dashedNames(rootFlags)
	case len(before) == 0, len(before) == 1 && before[0] == "help":
		candidates = append(commandNames(), "help")
	case slices.Contains(commandNames(), before[0]):
		candidates = Commands()[slices.Index(commandNames(), before[0])].candidates(before[1:], typed)
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool {
		return !strings.HasPrefix(candidate, typed) || strings.Contains(candidate, "\n")
	})
}

func dashedNames(flags options.Flags) (names []string) {
	for _, name := range flagNames(flags) {
		names = append(names, "--"+name)
	}
	return names
}

func (c *Command) candidates(before []string, typed string) (candidates []string) {
	const cursor = "\x00" // no argument holds it, so the value that ends in it is the one being typed
	operands := c.Flags.Read(before).Operands
	for _, s := range c.Flags.Read(slices.Concat(before, []string{typed + cursor})).Settings {
		if value, typing := strings.CutSuffix(s.Text, cursor); typing {
			for _, candidate := range values(s.Flag, value, operands) {
				candidates = append(candidates, strings.TrimSuffix(typed, value)+candidate)
			}
			return candidates
		}
	}
	switch {
	case strings.HasPrefix(typed, "-"):
	case c.Name == "compare", c.Name == "report":
		return paths(typed, func(string) bool { return true })
	case len(operands) > 0 && !strings.Contains(c.Operands, "..."):
	case c.Name == "completion":
		return slices.Clone(shells)
	case c.Name == "init":
		return starter.Names()
	case strings.Contains(c.Operands, "RECIPE"):
		isRecipe := func(file string) bool { return slices.Contains(recipeExtensions, filepath.Ext(file)) }
		return append(paths(typed, isRecipe), starter.Names()...)
	}
	return dashedNames(c.Flags)
}

func values(flag options.Flag, typed string, operands []string) (candidates []string) {
	var names []string // to be followed by =
	switch p := recipeOf(operands); {
	case flag.Value == "FILE", flag.Value == "DIR":
		return paths(typed, func(string) bool { return flag.Value == "FILE" })
	case flag.Name == "routing":
		return slices.Concat(flag.Choices, paths(typed, func(file string) bool { return strings.HasSuffix(file, ".safetensors") }))
	case flag.Name == "preset":
		return p.PresetNames()
	case flag.Name == "size":
		names = p.SettableSizes()
	case flag.Name == "blocks":
		names = p.SettableBlocks()
	case flag.Name == "sweep":
		names = append(p.SettableSizes(), program.Ranks, options.SweepPreset, options.SweepChunks)
	case flag.Name == "param":
		for _, param := range p.Params {
			names = append(names, param.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(candidates, name+"=") {
			candidates = append(candidates, name+"=")
		}
	}
	return append(candidates, flag.Choices...)
}

// recipeOf is the recipe on the line, or an empty one. A pipe is left unread.
func recipeOf(operands []string) *program.Program {
	var recipe source.Recipe
	if len(operands) > 0 {
		if info, err := os.Stat(operands[0]); err != nil || info.IsDir() || info.Mode().IsRegular() {
			recipe, _ = source.Load(operands[0], func(string, ...any) {})
		}
	}
	return cmp.Or(recipe.Program, &program.Program{})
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
