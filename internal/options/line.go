package options

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Line is a command line that has been read. Reading goes on past a fault, since an error is reported in the form
// that the other flags ask for, and to the other ranks.
type Line struct {
	Settings []Setting
	Operands []string // the words that are neither flags nor their values
	Help     bool
}

// Setting is one flag of a line.
type Setting struct {
	Flag             // zero if it is unknown
	Written string   // its name as it was given: "-b" or "--minbytes"
	Text    string   // its value; "true" for a bare switch
	Words   []string // all that it took from the line
	Err     error
}

// UnknownFlag is the error of a flag that was not declared.
type UnknownFlag string

func (u UnknownFlag) Error() string { return fmt.Sprintf("unknown flag %q", string(u)) }

// Read takes "--flag value" and "--flag=value", with one dash or two, anywhere among the operands and up to "--".
func (f Flags) Read(words []string) (line Line) {
	for len(words) > 0 {
		taken := 1
		switch word := words[0]; {
		case word == "--":
			line.Operands = append(line.Operands, words[1:]...)
			return line
		case word == "-" || !strings.HasPrefix(word, "-"):
			line.Operands = append(line.Operands, word)
		case slices.Contains([]string{"--help", "-help", "--h", "-h"}, word):
			line.Help = true
		default:
			setting := f.readSetting(words)
			line.Settings, taken = append(line.Settings, setting), len(setting.Words)
		}
		words = words[taken:]
	}
	return line
}

// readSetting reads the flag that words begin with.
func (f Flags) readSetting(words []string) Setting {
	s, hasValue := f.find(words[0])
	s.Words = words[:1]
	switch {
	case s.Name == "":
		s.Err = UnknownFlag(s.Written)
	case s.Refusal != "":
		s.Err = errors.New(s.Refusal)
	case s.Value == "" && !hasValue:
		s.Text = "true"
	case s.Value == "":
		if _, err := parseSwitch(s.Text); err != nil {
			s.Err = s.refuse(err)
		}
	case s.Optional && !hasValue:
	case !hasValue && len(words) > 1 && words[1] != "" && f.isValue(words[1]):
		s.Text, s.Words = words[1], words[:2]
	case s.Text == "":
		s.Err = errors.New(strings.TrimSuffix(s.Written+" needs a value: write "+s.example()+"; "+s.Hint, "; "))
	}
	return s
}

// find returns the flag that a word names, with the value that the word holds.
func (f Flags) find(word string) (s Setting, hasValue bool) {
	s.Written, s.Text, hasValue = strings.Cut(word, "=")
	name := strings.TrimPrefix(strings.TrimPrefix(s.Written, "-"), "-")
	if name == s.Written || name == "" {
		return s, false
	}
	if at := slices.IndexFunc(f, func(flag Flag) bool { return flag.Name == name || flag.Short == name }); at >= 0 {
		s.Flag = f[at]
	} else if at := slices.IndexFunc(f, func(flag Flag) bool { return flag.Getopt && flag.Short == word[1:2] }); at >= 0 {
		return Setting{Flag: f[at], Written: word[:2], Text: word[2:]}, true
	}
	return s, hasValue
}

// isValue tells a value such as -1 from the next flag.
func (f Flags) isValue(word string) bool {
	next, _ := f.find(word)
	return next.Name == "" && word != "-h" && !strings.HasPrefix(word, "--")
}

func (s Setting) example() string {
	if s.Optional {
		return s.Written + "=" + s.Value
	}
	return s.Written + " " + s.Value
}

func (s Setting) refuse(cause error) error { return fmt.Errorf("%s %q: %w", s.Written, s.Text, cause) }

// Err is the line's first fault.
func (l Line) Err() error {
	for _, s := range l.Settings {
		if s.Err != nil {
			return s.Err
		}
	}
	return nil
}

// Texts returns every value of a flag.
func (l Line) Texts(name string) (texts []string) {
	for _, s := range l.Settings {
		if s.Name == name && s.Err == nil {
			texts = append(texts, s.Text)
		}
	}
	return texts
}

// Has reports whether a flag was given.
func (l Line) Has(name string) bool { return l.Texts(name) != nil }

// Text is the last value of a flag, or empty.
func (l Line) Text(name string) string {
	if texts := l.Texts(name); texts != nil {
		return texts[len(texts)-1]
	}
	return ""
}

// On reports whether a switch is on.
func (l Line) On(name string) bool {
	on, _ := strconv.ParseBool(l.Text(name)) // reading has refused other values
	return on
}

// Args returns the settings of some flags, each as --name=value, to be passed on.
func (l Line) Args(of Flags) (args []string) {
	for _, s := range l.Settings {
		if of.Has(s.Name) {
			args = append(args, "--"+s.Name+"="+s.Text)
		}
	}
	return args
}

// apply stores the good values of a harness's line, which has no operands, and returns its first fault.
// help is what lists its flags.
func (l Line) apply(help string) error {
	for i, s := range l.Settings {
		if s.Err != nil {
			continue
		}
		if err := s.set(s.Text); err != nil {
			l.Settings[i].Err = s.refuse(err)
		}
	}
	err := l.Err()
	switch {
	case errors.As(err, new(UnknownFlag)):
		return fmt.Errorf("%w; %s lists the flags", err, help)
	case err == nil && l.Operands != nil:
		return fmt.Errorf("unexpected argument %q; %s lists the flags", l.Operands[0], help)
	}
	return err
}
