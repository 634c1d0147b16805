package recipe

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"unicode"
)

// Form is what a key holds, as a JSON Schema for editors.
type Form map[string]any

// The usual forms. The checker reads every scalar as text. So a number may be quoted, and a name may be a word that
// YAML takes for a boolean.
var (
	AName       = Identifier.Form()
	AnOperand   = AName.With(Form{"pattern": `^[A-Za-z_][A-Za-z0-9_]*(\.[A-Za-z_][A-Za-z0-9_]*)?$`})
	Axes        = AnyOf(ListOf(AName).With(Form{"uniqueItems": true}), AName)
	AnExpr      = Form{"type": []string{"string", "number", "boolean"}}
	ANumber     = Form{"type": []string{"number", "string"}} // or a size or param
	ALiteral    = ANumber.With(Form{"pattern": `^[+-]?\.?[0-9]`})
	AnInteger   = Form{"type": []string{"integer", "string"}} // or an expression of sizes
	ANatural    = AnInteger.With(Form{"minimum": 0})
	ACount      = AnInteger.With(Form{"minimum": 1})
	TrueOrFalse = Form{"type": []string{"boolean", "string"}, "pattern": "^" + AnyCase("true", "false", "yes", "no", "on", "off") + "$"}
)

// With returns f with more keywords.
func (f Form) With(more Form) Form {
	merged := maps.Clone(f)
	maps.Copy(merged, more)
	return merged
}

// OneOf is a choice of words.
func OneOf(words ...string) Form { return Form{"enum": words} }

// Words returns the choices of a OneOf.
func (f Form) Words() []string {
	words, _ := f["enum"].([]string)
	return words
}

// AnyOf is any of some forms.
func AnyOf(forms ...Form) Form { return Form{"anyOf": forms} }

// ListOf is a list of any length.
func ListOf(item Form) Form { return Form{"type": "array", "items": item} }

// Tuple is a list of one length.
func Tuple(length int, item Form) Form {
	return ListOf(item).With(Form{"minItems": length, "maxItems": length})
}

// MapOf is a map from names.
func MapOf(value Form) Form {
	return Form{"type": "object", "propertyNames": AName, "additionalProperties": value}
}

// OrMapOf is a value, or on a mesh a map of them.
func OrMapOf(value Form) Form { return AnyOf(value, MapOf(value)) }

// Defined refers to one of the schema's definitions. The reference stands apart, since draft 7 ignores a
// description beside one.
func Defined(name string) Form { return Form{"allOf": []Form{{"$ref": "#/definitions/" + name}}} }

// AnyCase is a pattern for any of some plain words in either case, since JSON Schema has no flag for that.
func AnyCase(words ...string) string {
	var pattern strings.Builder
	for _, r := range strings.Join(words, "|") {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&pattern, "[%c%c]", r, unicode.ToUpper(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return "(" + pattern.String() + ")"
}

// Spelling is the rule for one sort of name.
type Spelling struct {
	*regexp.Regexp
	words string
}

// MaxNameLength bounds the recipe's name and every name in it.
const MaxNameLength = 64

// The spellings. Identifier is that of everything but the recipe and its presets.
var (
	Identifier = Spelling{regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`), "digits and _, starting with a letter or _"}
	PresetName = Spelling{regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`), "digits, _, - and ., starting with a letter, a digit or _"}
	recipeName = Spelling{regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`), "digits, _, - and ., starting with a letter or _"}
)

// Allows reports whether a recipe may declare name.
func (s Spelling) Allows(name string) bool { return s.MatchString(name) && len(name) <= MaxNameLength }

// Fix says how to spell such a name.
func (s Spelling) Fix() string {
	return fmt.Sprintf("use up to %d ASCII letters, %s", MaxNameLength, s.words)
}

// Form is that of such a name.
func (s Spelling) Form() Form {
	return Form{"type": []string{"string", "boolean"}, "pattern": s.String()}
}
