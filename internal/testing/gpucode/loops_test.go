package gpucode

import (
	"regexp"
	"slices"
	"strings"
)

// syntax tells how a listing writes its control flow.
type syntax struct {
	function *regexp.Regexp // the name, and then the body
	label    *regexp.Regexp
	target   *regexp.Regexp
	leaves   *regexp.Regexp // an instruction that the next one does not follow
}

var (
	ptx = syntax{
		function: regexp.MustCompile(`(?ms)^[.\w ]*\.entry (\w+)\((.*?)^}$`),
		label:    regexp.MustCompile(`^(\$\w+):`),
		target:   regexp.MustCompile(`\bbra(?:\.uni)?\s+(\$\w+)`),
		leaves:   regexp.MustCompile(`^\s*(bra|ret|exit|trap)\b`),
	}
	llvm = syntax{
		function: regexp.MustCompile(`(?ms)^define [\w ]*amdgpu_kernel void @(\w+)\((.*?)^}$`),
		label:    regexp.MustCompile(`^([\w.]+):`),
		target:   regexp.MustCompile(`label %([\w.]+)`),
		leaves:   regexp.MustCompile(`^\s*(br |ret |unreachable|\])`),
	}
)

// functions returns the kernels of a listing, by their symbols.
func functions(pattern *regexp.Regexp, listing string) map[string]string {
	bodies := map[string]string{}
	for _, match := range pattern.FindAllStringSubmatch(listing, -1) {
		bodies[match[1]] = match[2]
	}
	return bodies
}

// block is a run of instructions that is entered only at its start.
type block struct {
	text     string
	to, from []*block
}

func (s syntax) blocks(body string) []*block {
	current := &block{}
	blocks, labelled, targets := []*block{current}, map[string]*block{}, map[*block][]string{}
	link := func(from, to *block) { from.to, to.from = append(from.to, to), append(to.from, from) }
	begin := func(follows bool) {
		next := &block{}
		if follows {
			link(current, next)
		}
		current, blocks = next, append(blocks, next)
	}
	for line := range strings.Lines(body) {
		if label := s.label.FindStringSubmatch(line); label != nil {
			begin(true)
			labelled[label[1]] = current
		}
		current.text += line
		for _, target := range s.target.FindAllStringSubmatch(line, -1) {
			targets[current] = append(targets[current], target[1])
		}
		if leaves := s.leaves.MatchString(line); leaves || targets[current] != nil {
			begin(!leaves)
		}
	}
	for _, from := range blocks {
		for _, name := range targets[from] {
			link(from, labelled[name])
		}
	}
	return blocks
}

// innerLoops returns the text of each loop that holds no other.
func innerLoops(blocks []*block) (loops []string) {
	done := map[*block]bool{}
	for _, start := range blocks {
		if done[start] {
			continue
		}
		ahead := reach(start, blocks, func(b *block) []*block { return b.to })
		behind := reach(start, blocks, func(b *block) []*block { return b.from })
		loop := slices.DeleteFunc(slices.Clone(blocks), func(b *block) bool { return !ahead[b] || !behind[b] })
		if len(loop) == 0 {
			continue
		}
		var text strings.Builder
		for _, b := range loop {
			done[b] = true
			text.WriteString(b.text)
		}
		header := max(0, slices.IndexFunc(loop, func(b *block) bool {
			return slices.ContainsFunc(b.from, func(from *block) bool { return !slices.Contains(loop, from) })
		}))
		nested := innerLoops(slices.Delete(loop, header, header+1))
		if len(nested) == 0 {
			nested = []string{text.String()}
		}
		loops = append(loops, nested...)
	}
	return loops
}

// reach marks the blocks that one step or more lead to, without leaving within.
func reach(start *block, within []*block, step func(*block) []*block) map[*block]bool {
	reached := map[*block]bool{}
	for queue := []*block{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range step(queue[0]) {
			if !reached[next] && slices.Contains(within, next) {
				reached[next], queue = true, append(queue, next)
			}
		}
	}
	return reached
}
