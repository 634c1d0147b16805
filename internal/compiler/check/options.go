package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

const maxAxes = 8

var (
	shortDTypes = strings.Fields("f64 f32 f16 bf16 i64 u64 i32 u32 i8 u8 f8e4m3 f8e5m2")
	longDTypes  = strings.Fields("float64 float32 float16 bfloat16 int64 uint64 int32 uint32 int8 uint8 float8_e4m3fn float8_e5m2")
	otherDTypes = map[string]program.DType{
		"fp64": program.F64, "fp32": program.F32, "fp16": program.F16,
		"double": program.F64, "float": program.F32, "half": program.F16,
		"float8_e4m3": program.F8E4M3, "fp8_e4m3": program.F8E4M3, "fp8e4m3": program.F8E4M3, "f8_e4m3": program.F8E4M3, "f8e4m3fn": program.F8E4M3,
		"fp8_e5m2": program.F8E5M2, "fp8e5m2": program.F8E5M2, "f8_e5m2": program.F8E5M2,
	}
)

// dtype reads a dtype in any of its spellings. It returns "" for a missing or bad one.
func (c *checker) dtype(node *recipe.Node) program.DType {
	if node == nil {
		return ""
	}
	name := strings.TrimPrefix(strings.ToLower(node.Text), "torch.")
	if i := max(slices.Index(shortDTypes, name), slices.Index(longDTypes, name)); i >= 0 {
		return program.DType(shortDTypes[i])
	}
	if dtype, ok := otherDTypes[name]; ok {
		return dtype
	}
	if strings.HasPrefix(name, "f8") || strings.HasPrefix(name, "fp8") || strings.HasPrefix(name, "float8") {
		c.Errorf(node.Pos, "unknown 8-bit float %s", node.Describe()).Fix("use f8e4m3 or f8e5m2, the two OCP encodings")
		return ""
	}
	e := c.Errorf(node.Pos, "unknown dtype %s", node.Describe())
	e.Fix("use one of %s", strings.Join(shortDTypes, ", "))
	if near := diag.Near(name, slices.Concat(shortDTypes, longDTypes)); near != "" {
		e.Fix("did you mean %q? The dtypes are %s", near, strings.Join(shortDTypes, ", "))
	}
	return ""
}

// choice reads a key that holds one of a few words. It returns the default for a missing or bad one.
func (c *checker) choice(fields *recipe.Fields, name string) string {
	key, node := fields.Key(name), fields.Get(name)
	if node == nil {
		return key.Default
	}
	return cmp.Or(c.word(node, name, key.Holds.Words()), key.Default)
}

// word reads one of the choices. It returns "" for another.
func (c *checker) word(node *recipe.Node, key string, choices []string) string {
	if !slices.Contains(choices, node.Text) {
		c.Errorf(node.Pos, "%s cannot be %s", key, node.Describe()).Suggest(node.Text, choices)
		return ""
	}
	return node.Text
}

func (c *checker) boolean(fields *recipe.Fields, key string) bool {
	node := fields.OrDefault(key)
	if node == nil {
		return false
	}
	switch strings.ToLower(node.Text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		c.Errorf(node.Pos, "%s cannot be %s", key, node.Describe()).Fix("write true or false")
	}
	return false
}

// axis is the name of an axis where the recipe mentions it.
type axis struct {
	name string
	pos  program.Pos
}

func (c *checker) axisNamed(name string, pos program.Pos) (axis, bool) {
	if name == program.Ranks {
		c.Errorf(pos, "ranks cannot be an axis").
			Fix("declare a size such as peers: ranks and use that; a partial tensor needs no axis for its terms")
		return axis{}, false
	}
	return axis{name, pos}, c.lookup(name, pos, "axis", sizeSymbol) != nil
}

// axis reads the name of an axis. of is the tensor that it is meant to belong to, or nil.
func (c *checker) axis(node *recipe.Node, of *tensor) (axis, bool) {
	if node == nil {
		return axis{}, false
	}
	if c.symbols[node.Text] == nil && !recipe.Identifier.MatchString(node.Text) {
		c.Errorf(node.Pos, "expected the name of one axis, not %s", node.Describe()).Fix("%s", c.axisFix(node, of))
		return axis{}, false
	}
	return c.axisNamed(node.Text, node.Pos)
}

// axisFix says what to write in place of something that is no name, such as a position or an extent.
func (c *checker) axisFix(node *recipe.Node, of *tensor) string {
	if of != nil && len(of.Axes) > 0 {
		return "axes go by name: " + of.name + " has " + shapeText(of.Axes)
	}
	extent := "1024"
	if number, err := recipe.ParseNumber(node.Text); err == nil && number.Int != nil && number.Int.Sign() >= 0 && number.Int.IsInt64() {
		extent = number.Int.String()
		var equal []string
		c.each(sizeSymbol, func(s *symbol) {
			if s.size != nil && s.size.Fn == program.FnConst && s.size.Int == number.Int.Int64() {
				equal = append(equal, s.name)
			}
		})
		if len(equal) > 0 {
			return "axes are the names under sizes: write " + strings.Join(equal, " or ") + ", which is " + extent
		}
	}
	return "axes are the names under sizes: declare n: " + extent + " there, and write n here"
}

// axes reads a list of distinct axes, or one axis.
func (c *checker) axes(node *recipe.Node, of *tensor) ([]axis, bool) {
	if node == nil {
		return nil, false
	}
	var axes []axis
	sound := true
	for _, item := range node.AsList() {
		a, ok := c.axis(item, of)
		if ok && slices.Contains(axisNames(axes), a.name) {
			c.Errorf(a.pos, "axis %s is listed twice", a.name).
				Fix("list it once; for a second axis of that extent, declare a size such as %s2: %s", a.name, a.name)
			ok = false
		}
		if sound = sound && ok; ok {
			axes = append(axes, a)
		}
	}
	return axes, sound
}

func axisNames(axes []axis) []string {
	var names []string
	for _, a := range axes {
		names = append(names, a.name)
	}
	return names
}

func shapeText(axes []string) string { return "[" + strings.Join(axes, ", ") + "]" }

// has reports whether t has all the axes.
func (c *checker) has(t *tensor, axes ...axis) bool {
	sound := true
	for _, a := range axes {
		if !slices.Contains(t.Axes, a.name) {
			e := c.Errorf(a.pos, "%s has no axis %s: its shape is %s", t.name, a.name, shapeText(t.Axes))
			if e.Suggest(a.name, t.Axes); len(t.Axes) == 0 {
				e.Fix("use a tensor that has this axis")
			}
			sound = false
		}
	}
	return sound
}

// kept returns the items that pass a test, or nil: an empty list does not survive JSON.
func kept[T any](items []T, keep func(T) bool) (passed []T) {
	for _, item := range items {
		if keep(item) {
			passed = append(passed, item)
		}
	}
	return passed
}

// without returns axes less the dropped ones, in order.
func without(axes []string, dropped ...string) []string {
	return kept(axes, func(name string) bool { return !slices.Contains(dropped, name) })
}

// union returns a, then the axes of b that a lacks.
func union(a, b []string) []string { return slices.Concat(a, without(b, a...)) }
