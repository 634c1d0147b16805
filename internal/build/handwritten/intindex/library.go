package intindex

import (
	"fmt"
	"regexp"
	"slices"
)

// libraryFile matches the C++ library's headers and the cpu backend's.
var libraryFile = regexp.MustCompile(`/include/(?:[^/]+/)?c\+\+/|handwritten/include/`)

// countParameter matches what the cpu backend's headers call a number of elements or bytes.
var countParameter = regexp.MustCompile(`^(count|bytes|[abc]_stride)$`)

// wire stands for a message between a send and a receive.
const wire = -1

// movers holds the functions with no body that copy memory, with their source's argument and their target's.
var movers = map[string][2]int{
	"memcpy": {1, 0}, "memmove": {1, 0}, "cclgen_cpu_memcpy": {1, 0}, "cclgen_cpu_memcpy_async": {1, 0},

	"cclgen_cpu_all_reduce": {0, 1}, "cclgen_cpu_reduce_scatter": {0, 1}, "cclgen_cpu_all_gather": {0, 1},
	"cclgen_cpu_reduce": {0, 1}, "cclgen_cpu_broadcast": {0, 1}, "cclgen_cpu_send": {0, wire}, "cclgen_cpu_recv": {wire, 0},

	"MPI_Reduce": {0, 1}, "MPI_Allreduce": {0, 1}, "MPI_Scan": {0, 1}, "MPI_Exscan": {0, 1},
	"MPI_Gather": {0, 3}, "MPI_Gatherv": {0, 3}, "MPI_Allgather": {0, 3}, "MPI_Allgatherv": {0, 3},
	"MPI_Scatter": {0, 3}, "MPI_Scatterv": {0, 4}, "MPI_Alltoall": {0, 3}, "MPI_Alltoallv": {0, 4}, "MPI_Sendrecv": {0, 5},
	"MPI_Send": {0, wire}, "MPI_Isend": {0, wire}, "MPI_Recv": {wire, 0}, "MPI_Irecv": {wire, 0},
}

var bareName = regexp.MustCompile(`(?:__builtin_)?(operator new(?: \[\])?|\w+)D\.\d+$`)

func nameOf(callee string) string {
	if parts := bareName.FindStringSubmatch(callee); parts != nil {
		return parts[1]
	}
	return ""
}

// external gives the effect of a function that the dump has no body for.
func (f *frame) external(s statement, arguments []value) value {
	name, fresh := nameOf(s.callee), value{cells: []string{fmt.Sprint("allocated at ", f.at(s))}}
	argument := func(i int) value {
		if i == wire || i >= len(arguments) {
			return value{cells: []string{"wire"}}
		}
		return arguments[i]
	}
	if ends, moves := movers[name]; moves {
		f.storeAt(argument(ends[1]), f.load(argument(ends[0])))
		return argument(0)
	}
	switch name {
	case "operator new", "operator new []", "malloc", "calloc", "aligned_alloc":
		return fresh
	case "realloc":
		return fresh.join(argument(0))
	case "cclgen_cpu_malloc", "cclgen_cpu_malloc_async":
		f.storeAt(argument(0), fresh.with(tensor))
	case "cclgen_cpu_malloc_host":
		f.storeAt(argument(0), fresh)
	case "expect", "_Rb_tree_increment", "_Rb_tree_decrement", "__dynamic_cast":
		return argument(0)
	case "_Rb_tree_insert_and_rebalance", "_M_hook": // which link a node to its container
		var all value
		for _, a := range arguments {
			all.cells = union(all.cells, a.cells)
		}
		f.storeAt(all, all)
	}
	return value{}
}

// judgeCounts finds an overflow in what a kernel's host code asks a vendor to allocate, copy or send.
func (f *frame) judgeCounts(s statement, callee *function, arguments []value) {
	if f.isLibrary || !callee.isLibrary {
		return
	}
	for i, p := range callee.parameters[:min(len(arguments), len(callee.parameters))] {
		if countParameter.MatchString(p.name) {
			f.use(arguments[i].onlyVast(), s)
		}
	}
}

// overriders returns each function that a virtual call may reach.
func (s *search) overriders(slot, arguments int) []*function {
	return slices.DeleteFunc(slices.Clone(s.bySlot[slot]), func(f *function) bool { return len(f.parameters) != arguments })
}
