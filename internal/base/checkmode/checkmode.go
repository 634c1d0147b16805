// Package checkmode is the Go side of checked mode: it reads the checked device's findings,
// and finds the source lines that they point at.
package checkmode

import (
	"context"
	"fmt"
	"os"
	"strconv"
)

// SeedVariable holds the schedule's seed for a program that gives no Settings.
const SeedVariable = "CCLGEN_CHECK_SEED"

// Settings say how one world is checked.
type Settings struct {
	Seed uint64

	// OnTrace, if set, gets the device's trace as the world closes, whatever ended it.
	OnTrace func(trace []byte)
}

type settingsKey struct{}

// With returns a context whose worlds are checked with the given settings.
func With(ctx context.Context, settings Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, settings)
}

// SettingsOf returns what With gave ctx, or else the environment's seed.
func SettingsOf(ctx context.Context) (Settings, error) {
	if settings, given := ctx.Value(settingsKey{}).(Settings); given {
		return settings, nil
	}
	text := os.Getenv(SeedVariable)
	if text == "" {
		return Settings{}, nil
	}
	seed, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return Settings{}, fmt.Errorf("%s is %q; give a whole number from 0 to 2^64-1", SeedVariable, text)
	}
	return Settings{Seed: seed}, nil
}
