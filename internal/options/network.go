package options

import (
	"errors"
	"strings"
)

func parseNetwork(text string) (string, error) {
	name, provider, hasProvider := strings.Cut(text, "/")
	if strings.TrimSpace(name) == "" || hasProvider && strings.TrimSpace(provider) == "" {
		return "", errors.New(`give a network's name, as in IB or "AWS Libfabric/cxi"`)
	}
	return text, nil
}

// CheckBackend refuses the flags that mean nothing on a backend.
func (o *Options) CheckBackend(backend string) error {
	if o.ExpectNetwork != "" && backend == "cpu" {
		return errors.New("--expect-network reads the log of NCCL or RCCL, and the cpu backend uses neither; " +
			"choose --backend cuda or hip, or drop the flag")
	}
	return nil
}
