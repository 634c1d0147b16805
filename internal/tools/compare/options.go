package compare

// Options are the limits of a comparison. Shares are fractions: 0.1 is 10%.
type Options struct {
	// The slowdown that is tolerated, by the size of a point's message.
	Small  float64 `json:"small"`
	Middle float64 `json:"middle"`
	Large  float64 `json:"large"`

	SmallBelow int64 `json:"small_below"` // bytes
	LargeFrom  int64 `json:"large_from"`

	Confidence float64 `json:"confidence"`

	// Drift is how far the machine's speed may have moved between two sides that did not take turns.
	Drift float64 `json:"drift"`
}

// Defaults tolerates most in small messages, whose time is mostly that of waking threads.
func Defaults() Options {
	return Options{Small: 0.15, Middle: 0.10, Large: 0.08, SmallBelow: 64 << 10, LargeFrom: 16 << 20, Confidence: 0.95, Drift: 0.05}
}

func (o Options) threshold(bytes int64) float64 {
	switch {
	case bytes < o.SmallBelow:
		return o.Small
	case bytes < o.LargeFrom:
		return o.Middle
	}
	return o.Large
}
