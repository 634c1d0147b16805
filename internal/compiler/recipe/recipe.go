// Package recipe reads a recipe's YAML and its expressions, and keeps the place of everything. It
// knows the outline of a recipe; package check gives the parts their meaning.
package recipe

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/cclgen/cclgen/internal/compiler/diag"
)

// MaxNameLength bounds the recipe's name and every name in it.
const MaxNameLength = 64

const (
	maxEntries = 1024 // in one section
	outlineFix = "a recipe has the keys cclgen: 1, name, sizes, inputs, outputs and steps"
)

// Recipe is the sections of a recipe file, each in declared order.
type Recipe struct {
	Name, Description      string
	Sizes, Fixed, Mesh     []Entry
	Params, Presets, Cases []Entry
	Inputs, Outputs, Steps []Entry
}

var (
	topKeys    = Keys{Known: strings.Fields("cclgen name description sizes fixed mesh params presets inputs outputs steps cases")}
	recipeName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)
)

// Parse reads a recipe. The Recipe is nil where errors leave too little to go on with; otherwise
// the Reporter may hold errors already, and takes the checker's too.
func Parse(file string, data []byte) (*Recipe, *diag.Reporter) {
	if len(data) > MaxBytes {
		report := diag.NewReporter(file, "")
		report.Errorf(start, "the file is larger than %d KiB", MaxBytes>>10).Fix("check that this is the recipe's path")
		return nil, report
	}
	text := normalize(data)
	report := diag.NewReporter(file, text)
	root := parseYAML(text, report)
	if root == nil {
		return nil, report
	}
	if root.Kind != Map || !slices.ContainsFunc(topKeys.Known, func(key string) bool { return root.Get(key) != nil }) {
		report.Errorf(root.Pos, "this is not a cclgen recipe").Fix(outlineFix)
		return nil, report
	}
	if version := root.Get("cclgen"); version != nil && version.Text != "1" {
		report.Errorf(version.Pos, "unknown recipe format %s", version.Describe()).Fix("this cclgen reads cclgen: 1")
		return nil, report
	}
	return outline(root, report), report
}

func outline(root *Node, report *diag.Reporter) *Recipe {
	fields := topKeys.Read(root, "a recipe", report)
	fields.Need("cclgen", "cclgen: 1")
	r := &Recipe{
		Name:        readName(fields.Need("name", "name: my_kernel"), report),
		Description: readDescription(fields.Get("description"), report),
	}
	// Without these sections, most names would be reported as unknown.
	sound := fields.Need("outputs", "outputs: {out: {dtype: f32, shape: [n]}}") != nil
	sound = fields.Need("steps", "steps: {out: x + 1}") != nil && sound
	section := func(key string) []Entry {
		node := fields.Get(key)
		switch {
		case node == nil, key != "outputs" && (node.Text == "~" || node.Text == "null"):
			return nil
		case node.Kind != Map && !node.IsEmpty():
			report.Errorf(node.Pos, "%s must be a map, not %s", key, node.Describe()).
				Fix("write each entry as name: value, with a space after the colon and no dash before it")
		case len(node.Entries) > maxEntries:
			report.Errorf(node.Entries[maxEntries].Key.Pos, "the recipe has more than %d %s", maxEntries, key).
				Fix("divide it into several recipes")
		case len(node.Entries) == 0 && key == "outputs":
			report.Errorf(node.Pos, "the recipe has no outputs").Fix("declare one, as in out: {dtype: f32, shape: [n]}")
		default:
			return node.Entries
		}
		sound = false
		return nil
	}
	r.Sizes, r.Fixed, r.Mesh = section("sizes"), section("fixed"), section("mesh")
	r.Params, r.Presets, r.Cases = section("params"), section("presets"), section("cases")
	r.Inputs, r.Outputs, r.Steps = section("inputs"), section("outputs"), section("steps")
	if !sound || fields.Stray {
		return nil
	}
	return r
}

func readName(node *Node, report *diag.Reporter) string {
	if node == nil {
		return ""
	}
	if !recipeName.MatchString(node.Text) || len(node.Text) > MaxNameLength {
		report.Errorf(node.Pos, "%s cannot be the recipe's name", node.Describe()).
			Fix("use up to %d ASCII letters, digits, _, - and ., starting with a letter or _", MaxNameLength)
	}
	return node.Text
}

func readDescription(node *Node, report *diag.Reporter) string {
	if node == nil {
		return ""
	}
	if node.Kind != Scalar {
		report.Errorf(node.Pos, "description must be text, not %s", node.Describe()).Fix("put it in quotes")
	}
	if strings.ContainsFunc(node.Text, func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\ufeff'
	}) {
		report.Errorf(node.Pos, "description holds a control character").Fix("keep to plain text")
	}
	return strings.TrimSpace(node.Text)
}
