package build

// CacheDir returns the build cache's folder, which need not exist yet.
func CacheDir() (string, error) {
	cache, err := openCache()
	return cache.dir, err
}
