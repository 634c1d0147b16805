package recipe

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// Literal is a number as written. Int is nil where it has a point or an exponent.
type Literal struct {
	Int   *big.Int
	Float float64 // the nearest float64, for integers too
}

var leadingZero = regexp.MustCompile(`^0[0-9_]+$`)

// ParseNumber reads an optional sign and a finite number in Go's syntax.
func ParseNumber(text string) (Literal, error) {
	digits := strings.TrimLeft(text, "+-")
	if digits == "" || !strings.ContainsRune("0123456789.", rune(digits[0])) {
		return Literal{}, errors.New("is not a number")
	}
	if leadingZero.MatchString(digits) {
		return Literal{}, errors.New("starts with a zero, so it could be octal or decimal")
	}
	if n, ok := new(big.Int).SetString(text, 0); ok {
		if n.BitLen() > 64 {
			return Literal{}, errors.New("does not fit in 64 bits")
		}
		f, _ := n.Float64()
		return Literal{Int: n, Float: f}, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrRange) {
		return Literal{}, errors.New("is too large for f64")
	}
	if err != nil {
		return Literal{}, errors.New("is not a number")
	}
	return Literal{Float: f}, nil
}
