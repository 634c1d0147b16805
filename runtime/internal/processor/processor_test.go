package processor

import (
	"runtime"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestName(t *testing.T) {
	for text, want := range map[string]string{
		"model\t\t: 17\nmodel name\t: Some CPU @ 2.0GHz\n": "Some CPU @ 2.0GHz",
		"CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n":     "Arm implementer 0x41, part 0xd4f",
		"": runtime.GOARCH,
	} {
		assert.Equal(t, want, Name(fstest.MapFS{"proc/cpuinfo": {Data: []byte(text)}}))
	}
}

func TestLargestCache(t *testing.T) {
	const folder = "sys/devices/system/cpu/cpu0/cache/"
	assert.Equal(t, int64(32<<20), LargestCache(fstest.MapFS{
		folder + "index0/size": {Data: []byte("48K\n")},
		folder + "index2/size": {Data: []byte("32768K\n")},
		folder + "index3/size": {Data: []byte("unknown\n")},
	}))
	assert.Equal(t, int64(assumedCacheBytes), LargestCache(fstest.MapFS{}))
}
