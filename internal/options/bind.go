package options

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cclgen/cclgen/internal/program"
)

const (
	defaultRanks  = 2
	searchedRanks = 1024
)

func (o *Options) setBlocks(setting string) error {
	if strings.Count(setting, "=") > 1 {
		return errors.New("give one axis at a time, and repeat --blocks")
	}
	name, list, found := strings.Cut(setting, "=")
	if !found || name == "" {
		return errors.New("write AXIS=N0,N1,... with the length of each rank's block, as in tokens=0,4,4,4")
	}
	var lengths []int64
	for _, text := range strings.Split(list, ",") {
		n, err := strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 10, 64)
		if err != nil || n < 0 {
			return fmt.Errorf("%q is no length of a block; give whole numbers from 0 up, with commas between them", text)
		}
		lengths = append(lengths, n)
	}
	if o.Blocks == nil {
		o.Blocks = map[string][]int64{}
	}
	o.Blocks[name] = lengths
	return nil
}

// SplitsAxis reports whether the program splits the axis of a name such as AXIS or AXIS.DIM.
func SplitsAxis(p *program.Program, name string) bool {
	return slices.ContainsFunc(p.Splits(), func(split program.Split) bool { return split.Axis == axisOf(name) })
}

func axisOf(blocks string) string {
	axis, _, _ := strings.Cut(blocks, ".")
	return axis
}

func (o *Options) checkBlocks(p *program.Program) error {
	fix := "it splits none"
	if names := p.SettableBlocks(); len(names) > 0 {
		fix = "it splits " + strings.Join(names, ", ")
	}
	var errs []error
	for _, name := range sortedNames(o.Blocks) {
		if !SplitsAxis(p, name) {
			errs = append(errs, fmt.Errorf("--blocks: the recipe has no split axis %q; %s", axisOf(name), fix))
		}
	}
	return errors.Join(errs...)
}

func (o *Options) checkPreset(p *program.Program) error {
	names := p.PresetNames()
	if o.Preset == "" || slices.Contains(names, o.Preset) {
		return nil
	}
	fix := "it declares none"
	if len(names) > 0 {
		fix = "its presets are " + strings.Join(names, ", ")
	}
	return fmt.Errorf("--preset: the recipe has no preset %q; %s", o.Preset, fix)
}

func sortedNames[V any](byName map[string]V) (names []string) {
	for name := range byName {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// BlockSettings returns each value of --blocks as it would be written, sorted.
func (o *Options) BlockSettings() []string {
	var settings []string
	for _, name := range sortedNames(o.Blocks) {
		settings = append(settings, name+"="+strings.ReplaceAll(strings.Trim(fmt.Sprint(o.Blocks[name]), "[]"), " ", ","))
	}
	return settings
}

func (o *Options) preset(p *program.Program) program.Preset {
	if at := slices.Index(p.PresetNames(), o.Preset); at >= 0 {
		return p.Presets[at]
	}
	return program.Preset{}
}

// SizesFor returns the sizes to bind: those of the preset, unless --blocks, --size or a file's shapes give them.
func (o *Options) SizesFor(p *program.Program, fromFile map[string]int64) map[string]int64 {
	sizes := map[string]int64{}
	maps.Copy(sizes, o.preset(p).Sizes)
	for name := range o.Blocks {
		delete(sizes, axisOf(name))
	}
	maps.Copy(sizes, o.Sizes)
	maps.Copy(sizes, fromFile)
	return sizes
}

// ParamsFor returns every param: from --param, else the preset, else the recipe.
func (o *Options) ParamsFor(p *program.Program) map[string]float64 {
	params := map[string]float64{}
	for _, param := range p.Params {
		params[param.Name] = param.Default
	}
	maps.Copy(params, o.preset(p).Params)
	maps.Copy(params, o.Params)
	return params
}

// Bind gives the program the sizes and blocks of the flags, on a rank count.
func (o *Options) Bind(p *program.Program, ranks int) (*program.Binding, error) {
	return p.BindBlocks(ranks, o.SizesFor(p, nil), o.Blocks)
}

// BlocksRanks returns the rank count that --blocks implies, or 0. On a mesh it counts only one dimension.
func (o *Options) BlocksRanks(p *program.Program) int {
	if len(o.Blocks) == 0 || p.HasMesh() {
		return 0
	}
	return len(o.Blocks[sortedNames(o.Blocks)[0]])
}

// DefaultRanks returns the rank count where neither a flag nor the hardware gives one: that of --blocks, or
// else the least from 2 up that the mesh fits.
func (o *Options) DefaultRanks(p *program.Program, sizes map[string]int64) int {
	if !p.HasMesh() {
		return cmp.Or(o.BlocksRanks(p), defaultRanks)
	}
	fitting := 0 // if no count binds, one that fits the mesh gets the error that names the true cause
	for i := range searchedRanks {
		ranks := (i+defaultRanks-1)%searchedRanks + 1 // one rank comes last
		if !p.MeshFits(ranks, sizes, o.Blocks) {
			continue
		}
		if _, err := p.BindBlocks(ranks, sizes, o.Blocks); err == nil {
			return ranks
		}
		fitting = cmp.Or(fitting, ranks)
	}
	return cmp.Or(fitting, defaultRanks)
}
