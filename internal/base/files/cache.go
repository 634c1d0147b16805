package files

import (
	"os"
	"path/filepath"
)

// CacheDir returns the build cache's folder, which need not exist yet.
func CacheDir() (string, error) {
	if dir := os.Getenv("CCLGEN_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(dir, "cclgen"))
}
