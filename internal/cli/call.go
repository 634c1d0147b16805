package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/cclgen/cclgen/internal/base/exit"
	"github.com/cclgen/cclgen/internal/base/files"
	"github.com/cclgen/cclgen/internal/options"
	"github.com/cclgen/cclgen/internal/tools/source"
)

// say prints a line on stdout, whose loss must not change the outcome.
func (c *call) say(format string, args ...any) { fmt.Fprintf(c.Stdout, format+"\n", args...) }

// print gives a result as text, or under --json as one object.
func (c *call) print(result any, text string) error {
	if c.On("json") {
		return json.NewEncoder(c.Stdout).Encode(result)
	}
	_, err := io.WriteString(c.Stdout, text)
	return err
}

func (c *call) noOperands() error {
	if len(c.Operands) > 0 {
		return fmt.Errorf("%s takes no arguments, but got %q; write `%s`", c.command.Name, c.Operands, c.command.Usage())
	}
	return nil
}

// recipe reads the command's one operand.
func (c *call) recipe() (source.Recipe, error) {
	switch {
	case len(c.Operands) == 0:
		return source.Recipe{}, fmt.Errorf("no recipe given; write `%s`", c.command.Usage())
	case len(c.Operands) > 1:
		return source.Recipe{}, fmt.Errorf("%s takes one recipe, but got %q; write `%s`", c.command.Name, c.Operands, c.command.Usage())
	}
	return source.Load(c.Operands[0], c.Notice)
}

// firstOf returns the first of some flags that was given, as it was written, or "".
func (c *call) firstOf(flags options.Flags) string {
	for _, s := range c.Settings {
		if flags.Has(s.Name) {
			return s.Written
		}
	}
	return ""
}

// readValue parses a flag's value into a variable, which keeps its own if the flag was not given.
func readValue[T any](c *call, name string, value *T, parse func(string) (T, error)) (err error) {
	if !c.Has(name) {
		return nil
	}
	if *value, err = parse(c.Text(name)); err != nil {
		return fmt.Errorf("--%s %q: %w", name, c.Text(name), err)
	}
	return nil
}

// namesFolder reports whether the value of -o leaves the file's name to the command.
func namesFolder(output string) bool {
	info, err := os.Stat(output)
	return output == "" || strings.HasSuffix(output, "/") || (err == nil && info.IsDir())
}

// markedKind is a kind of file that starts with a marker.
func markedKind(name, marker string) files.Kind {
	return files.Kind{Name: name, MakesFolders: true, Is: files.ByHead(func(head []byte) bool {
		return bytes.HasPrefix(head, []byte(marker))
	})}
}

// outputError names the flag whose path has been refused, if one has.
func outputError(flag string, err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%s %w", flag, err)
	if errors.Is(err, files.ErrUnwritable) {
		return exit.Unfit(err)
	}
	return err
}

var plainShellWord = regexp.MustCompile(`^[\w./:+-]+$`)

func shellWord(word string) string {
	if plainShellWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
