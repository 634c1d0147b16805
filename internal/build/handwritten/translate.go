package handwritten

import (
	"fmt"
	"slices"
	"strings"
)

// translate rewrites preprocessed CUDA or HIP as C++ that uses include/kernel_launch.h.
// It adds no line and removes none.
func translate(source string) (string, error) {
	t := split(source)
	deviceEnd := -1 // of the function for the device that the scan is in
	blockEnd := -1  // of the outermost braces that are not a namespace's
	for i := range t {
		switch t[i].text {
		case "{":
			if i > blockEnd && !t.opensNamespace(i) {
				blockEnd = t[i].partner
			}
		case "<":
			if !t.startsLaunch(i) {
				continue
			}
			if i < deviceEnd {
				return "", t.unsupported(i, "a launch from device code")
			}
			t.launch(i)
		case "asm", "__asm", "__asm__":
			if i < deviceEnd && t.hasInstructions(i) {
				return "", t.unsupported(i, "inline assembly in device code")
			}
		case "__global__", "__device__", "__constant__", "__managed__":
			t.erase(i, i)
			d := t.declaration(i)
			switch {
			case d.body >= 0:
				deviceEnd = max(deviceEnd, t[d.body].partner)
				if t[i].text == "__global__" && d.parameters >= 0 {
					t.kernel(d)
				}
			case d.parameters < 0 && i > blockEnd:
				t.deviceVariables(d)
			}
		case "__shared__":
			t.shared(i, i < blockEnd)
		case "__launch_bounds__":
			if t.opens(i+1, "(") {
				t.erase(i, t[i+1].partner)
			}
		case "__noinline__": // no macro, because the standard library has it inside attributes
			if !slices.Contains([]string{"(", ",", "::", "["}, t.text(i-1)) {
				t[i].emit = "__attribute__((noinline))"
			}
		}
	}
	return t.String(), nil
}

func (t tokens) unsupported(i int, what string) error {
	file, line := t.position(i)
	return &UnsupportedError{Name: what, File: file, Line: line}
}

func (t tokens) opensNamespace(brace int) bool {
	start := t.statementStart(brace)
	return t.find(start, brace, "namespace") >= 0 || t.text(brace-2) == "extern"
}

// hasInstructions is false for an empty asm, which only holds back the optimiser.
func (t tokens) hasInstructions(asm int) bool {
	i := asm + 1
	for t.isName(i) {
		i++
	}
	return t.opens(i, "(") && (t.text(i+1) != `""` || strings.HasPrefix(t.text(i+2), `"`))
}

// kernel makes a kernel's body the closure of a launch, which so holds a copy of each argument. The
// empty lambda gives the parameters' types to a launch that knows only the kernel's address.
func (t tokens) kernel(d declaration) {
	bounds := ""
	if i := t.find(d.start, d.body, "__launch_bounds__"); i >= 0 && t.opens(i+1, "(") {
		bounds = t.oneLine(i+2, t[i+1].partner-1)
	}
	t[d.body].emit = fmt.Sprintf("{ if (::cclgen_kernel::describe([]%s {}, ::cclgen_kernel::max_threads(%s))) return; "+
		"::cclgen_kernel::start([=]() mutable {",
		t.oneLine(d.parameters, t[d.parameters].partner), bounds)
	t[t[d.body].partner].emit = "}); }"
}

// deviceVariables tells the device of the variables that a declaration defines.
func (t tokens) deviceVariables(d declaration) {
	if t.text(d.end) != ";" || t[d.end].emit != ";" {
		return
	}
	for _, word := range []string{"extern", "template", "__shared__"} {
		if t.find(d.start, d.end, word) >= 0 {
			return
		}
	}
	for _, name := range d.names {
		t[d.end].emit += fmt.Sprintf(" static const ::cclgen_kernel::Variable cclgen_variable_%d(%s);", name, t[name].text)
	}
}

// sharedVariables tells the device of the bounds of each. An anonymous union has no name to tell them by.
func (t tokens) sharedVariables(d declaration, inBlock bool) {
	if t.text(d.end) != ";" || t.text(d.end-1) == "}" || t.text(d.start) == "template" {
		return
	}
	for _, name := range d.names {
		share := fmt.Sprintf(" ::cclgen_kernel::share(%s);", t[name].text)
		if !inBlock {
			share = fmt.Sprintf(" static const ::cclgen_kernel::OuterShared cclgen_shared_%d([] {%s });", name, share)
		}
		t[d.end].emit += share
	}
}

// shared makes a __shared__ variable thread-local, since one system thread runs a whole block. Arrays
// that are extern all name one buffer.
func (t tokens) shared(qualifier int, inBlock bool) {
	d := t.declaration(qualifier)
	extern := t.find(d.start, d.end, "extern")
	if extern < 0 {
		t[qualifier].emit = "thread_local __attribute__((aligned(::cclgen_kernel::shared_alignment)))"
		t.sharedVariables(d, inBlock)
		return
	}
	t.erase(qualifier, qualifier)
	if inBlock { // where a template would ignore an assembler name
		t.erase(extern, extern)
	} else {
		t[extern].emit = "extern __thread"
	}
	for _, name := range d.names {
		end := name + 1
		for t.opens(end, "[") {
			end = t.next(end)
		}
		if !inBlock {
			t[end-1].emit += ` __asm__("cclgen_dynamic_shared")`
			continue
		}
		for !t.endsStatement(end) && t.text(end) != "," {
			end = t.next(end)
		}
		t[name].emit = "(&" + t[name].text + ")"
		t[end-1].emit += " = reinterpret_cast<decltype(" + t[name].text + ")>(::cclgen_dynamic_shared)"
	}
}
