package options

// ParseBytes reads a size as -b and -e do.
func ParseBytes(text string) (int64, error) { return parseAmount(text) }
