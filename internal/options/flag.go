package options

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// Flag declares a flag once, for the reader, the help, the shells' completion and the reference.
type Flag struct {
	Name, Short string
	Value       string // the placeholder of its value; empty for a switch
	Usage       string
	Default     string
	Choices     []string // what completion offers

	Repeat   bool
	Optional bool   // the value may be left out, so only --name=value gives one
	Getopt   bool   // the value may follow the letter at once, as in -b8
	Hint     string // for the user who has left out the value
	Refusal  string // the error, if the flag is known only to be refused

	set func(text string) error // of the flags that this package parses
}

// Spelling is the flag as the help shows it: "-b, --minbytes BYTES".
func (f Flag) Spelling() string {
	text := "--" + f.Name
	if f.Short != "" {
		text = "-" + f.Short + ", " + text
	}
	if f.Optional {
		return text + "[=" + f.Value + "]"
	}
	return strings.TrimSpace(text + " " + f.Value)
}

// Meaning is the usage, with a word on repeats.
func (f Flag) Meaning() string {
	if f.Repeat {
		return f.Usage + " (repeatable)"
	}
	return f.Usage
}

// String is the flag's line in a help, with a tab between the columns.
func (f Flag) String() string {
	if f.Default == "" {
		return f.Spelling() + "\t" + f.Meaning()
	}
	return f.Spelling() + "\t" + f.Meaning() + " (default: " + f.Default + ")"
}

// Flags are all that one command line may hold.
type Flags []Flag

// Only returns the flags of these names.
func (f Flags) Only(names ...string) Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag Flag) bool { return !slices.Contains(names, flag.Name) })
}

// Without returns the flags of other names.
func (f Flags) Without(names ...string) Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag Flag) bool { return slices.Contains(names, flag.Name) })
}

// Offered returns the flags that are not refused.
func (f Flags) Offered() Flags {
	return slices.DeleteFunc(slices.Clone(f), func(flag Flag) bool { return flag.Refusal != "" })
}

// Has reports whether one of the flags has this name.
func (f Flags) Has(name string) bool {
	return slices.ContainsFunc(f, func(flag Flag) bool { return flag.Name == name })
}

// Help lists the flags in two columns.
func (f Flags) Help() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, flag := range f.Offered() {
		fmt.Fprintf(table, "  %v\n", flag)
	}
	_ = table.Flush() // a Builder cannot fail
	return text.String()
}
