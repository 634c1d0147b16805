package program

// Case is a further kind of input that a recipe declares. It takes the place of a derived case of its name.
type Case struct {
	Name    string
	Off     bool               `json:",omitempty"` // the derived case is outside the recipe's contract
	Params  map[string]float64 `json:",omitempty"`
	Changes []Change           `json:",omitempty"` // at most one for each input
}

// Change says how one input of a Case differs from the ordinary one.
type Change struct {
	Input ValueID
	Pos   Pos
	Text  string // as the recipe has it

	Fill  *Fill   `json:",omitempty"` // or else the ordinary values, times Scale
	Scale float64 `json:",omitempty"`

	// Each of these narrows down the elements that change.
	Share  float64  `json:",omitempty"` // 0 for all
	Lone   bool     `json:",omitempty"`
	Where  *ValueID `json:",omitempty"` // an input, or an expression of inputs and such expressions, with no axis but the input's
	Unless *ValueID `json:",omitempty"` // likewise
}

// The cases that a run can derive from a program.
const (
	CaseSkewed   = "skewed"
	CasePadding  = "padding"
	CaseDropped  = "dropped"
	CaseEdges    = "edges"
	CaseLarge    = "large"
	CaseSmall    = "small"
	CaseTiny     = "tiny"
	CaseBalanced = "balanced"
	CaseOffset   = "offset"
	CaseNegative = "negative"
	CasePositive = "positive"
	CaseTies     = "ties"
	CaseNaN      = "nan"
	CaseInf      = "inf"
	CaseMinusInf = "minus_inf"
	CasePeaks    = "peaks"
)

// DerivedCases lists them in the order of a run. Those that change what the ranks exchange come first.
var DerivedCases = []string{
	CaseSkewed, CasePadding, CaseDropped, CaseEdges, CaseLarge, CaseSmall, CaseTiny, CaseBalanced, CaseOffset,
	CaseNegative, CasePositive, CaseTies, CaseNaN, CaseInf, CaseMinusInf, CasePeaks,
}

// The values of --case that name no case.
const (
	AllCases = "all"
	NoCases  = "none"
)

// Masks returns those of Where and Unless that are set.
func (c Change) Masks() (masks []ValueID) {
	for _, mask := range []*ValueID{c.Where, c.Unless} {
		if mask != nil {
			masks = append(masks, *mask)
		}
	}
	return masks
}
