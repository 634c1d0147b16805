package options

// IndicesVariable tells a harness what cclgen has found for --check-index, as a JSON list of NarrowIndex.
const IndicesVariable = "CCLGEN_KERNEL_INDICES"

// NarrowIndex is a 32-bit value that grows with the sizes, and a place where it becomes part of an address.
type NarrowIndex struct {
	Computed, Used SourceLine
}

// SourceLine is a line of a hand-written kernel.
type SourceLine struct {
	File string
	Line int
}
