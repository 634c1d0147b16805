package options

// FollowUpVariable is set if cclgen follows up a judged kernel's right values. The harness then writes a
// FollowUpRequest to FollowUpRequests, and reads a FollowUp from FollowUpAnswers, both as JSON.
const FollowUpVariable = "CCLGEN_KERNEL_FOLLOW_UP"

// The file descriptors of a follow-up, in the harness.
const (
	FollowUpRequests = 3
	FollowUpAnswers  = 4
)

// FollowUpRequest says that the values were right.
type FollowUpRequest struct {
	Ranks int
	Check bool // a checked run is wanted, and the sizes allow one
}

// FollowUp is what was done besides comparing values, and why the rest was not. It is part of the report.
type FollowUp struct {
	CheckedRun  bool   `json:"checked_run"`
	NotChecked  string `json:"not_checked,omitempty"`
	CompiledBy  string `json:"compiled_by,omitempty"`
	NotCompiled string `json:"not_compiled,omitempty"`
}
