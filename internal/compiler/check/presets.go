package check

import (
	"github.com/cclgen/cclgen/internal/compiler/recipe"
	"github.com/cclgen/cclgen/internal/program"
)

func (c *checker) preset(entry recipe.Entry) {
	preset := program.Preset{Name: entry.Key.Text}
	if !recipe.PresetName.Allows(preset.Name) {
		c.Errorf(entry.Key.Pos, "%s cannot name a preset", entry.Key.Describe()).Fix("%s", recipe.PresetName.Fix())
		return
	}
	if entry.Value.Kind != recipe.Map {
		c.Errorf(entry.Value.Pos, "preset %s must be a map, not %s", preset.Name, entry.Value.Describe()).
			Fix("give the sizes and params that it sets, as in large: {n: 4096}")
		return
	}
	for _, setting := range entry.Value.Entries {
		c.setting(&preset, setting.Key, setting.Value)
	}
	c.program.Presets = append(c.program.Presets, preset)
}

func (c *checker) setting(preset *program.Preset, key, value *recipe.Node) {
	if key.Text == program.Ranks {
		c.Errorf(key.Pos, "a preset cannot set the rank count").Fix("remove it, and pass --ranks")
		return
	}
	s := c.lookupValue(key.Text, key.Pos, "size or param", sizeSymbol, paramSymbol)
	if s == nil {
		return
	}
	if s.fixed {
		c.Errorf(key.Pos, "a preset cannot set %s, which is fixed", s.name).Fix("remove it, or move %s from fixed to sizes", s.name)
		return
	}
	number, _ := recipe.ParseNumber(value.Text)
	least := int64(0)
	if s.kind == meshSymbol {
		least = 1
	}
	switch {
	case s.kind == paramSymbol:
		c.setParam(&preset.Params, s, value)
	case number.Int == nil || !number.Int.IsInt64() || number.Int.Int64() < least:
		c.Errorf(value.Pos, "%s %s cannot be %s in a preset", s.kind.noun(), s.name, value.Describe()).
			Fix("write an integer of %d or more; an expression goes in the default", least)
	default:
		set(&preset.Sizes, s.name, number.Int.Int64())
	}
}

func (c *checker) setParam(params *map[string]float64, s *symbol, value *recipe.Node) {
	if number, err := recipe.ParseNumber(value.Text); err == nil {
		set(params, s.name, number.Float)
	} else {
		c.Errorf(value.Pos, "param %s cannot be %s", s.name, value.Describe()).Fix("write a finite number such as 0.5 or 1e-5")
	}
}

// set makes the map on first use, since an empty one does not survive JSON.
func set[V any](values *map[string]V, name string, value V) {
	if *values == nil {
		*values = map[string]V{}
	}
	(*values)[name] = value
}
