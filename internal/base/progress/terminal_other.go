//go:build !linux && !darwin

package progress

import "os"

func columns(*os.File) int { return 0 }
