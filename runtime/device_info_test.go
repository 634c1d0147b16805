package cclgenrt

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVendorVersionsAreDecoded(t *testing.T) {
	assert.Equal(t, map[string]string{"CUDA runtime": "12.8", "CUDA driver": "13.0", "NCCL": "2.27.3"},
		vendorVersions("cuda", 12080, 13000, 22703))
	assert.Equal(t, map[string]string{"HIP runtime": "6.2.41134", "HIP driver": "5.2.21153", "RCCL": "2.20.5"},
		vendorVersions("hip", 60241134, 50221153, 22005))
	assert.Empty(t, vendorVersions("cpu", 0, 0, 0))
}
