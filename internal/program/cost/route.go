package cost

import "github.com/cclgen/cclgen/internal/program"

// Rows counts one rank's rows or parcels of a dispatch. Those that stay are both sent and received.
type Rows struct{ Sent, Received, Staying float64 }

// ParcelsOf is the key in a Traffic of a dispatch's parcels: its tokens, once for each rank that they go to.
func ParcelsOf(step string) string { return step + " parcels" }

// Rows returns the rank's rows of a dispatch.
func (r Rank) Rows(route *program.Route) (rows Rows) {
	if matrix, known := r.Traffic[route.Step]; known {
		return r.counted(matrix)
	}
	size := func(axis string) float64 { return float64(r.Binding.Sizes[axis]) }
	share := r.block(route.Experts) / max(size(route.Experts.Axis), 1)
	sent := r.block(route.Tokens) * size(route.Slots)
	return Rows{Sent: sent, Received: size(route.Tokens.Axis) * size(route.Slots) * share, Staying: sent * share}
}

// Parcels returns the rank's parcels of a dispatch.
func (r Rank) Parcels(route *program.Route) (parcels Rows) {
	if matrix, known := r.Traffic[ParcelsOf(route.Step)]; known {
		return r.counted(matrix)
	}
	sizes, tokens := r.Binding.Sizes, r.block(route.Tokens)
	starts, at := r.blocks(route.Experts)
	for peer := range len(starts) - 1 {
		chance := chanceOfAny(starts[peer+1]-starts[peer], sizes[route.Experts.Axis], sizes[route.Slots])
		parcels.Sent += tokens * chance
		if peer == at {
			parcels.Received, parcels.Staying = float64(sizes[route.Tokens.Axis])*chance, tokens*chance
		}
	}
	return parcels
}

// chanceOfAny is the chance that a token whose slots name different experts names any of the held ones.
func chanceOfAny(held, experts, slots int64) float64 {
	const negligible = 1e-17
	none := 1.0
	for drawn := int64(0); held > 0 && drawn < min(slots, experts) && none > negligible; drawn++ {
		none *= float64(experts-held-drawn) / float64(experts-drawn)
	}
	return 1 - none
}

func (r Rank) counted(matrix [][]int64) (rows Rows) {
	for peer := range matrix {
		rows.Sent += float64(matrix[r.Index][peer])
		rows.Received += float64(matrix[peer][r.Index])
	}
	rows.Staying = float64(matrix[r.Index][r.Index])
	return rows
}
