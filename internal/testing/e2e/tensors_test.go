package e2e

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// These tests read and write safetensors by themselves, so a fault in the product's code cannot cancel out.

type entry struct {
	DType   string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

type tensor struct {
	dtype  string
	shape  []int64
	values []float64
}

var le = binary.LittleEndian

func readEntries(t *testing.T, path string) (header map[string]entry, data []byte) {
	t.Helper()
	raw := []byte(readFile(t, path))
	end := 8 + le.Uint64(raw)
	return decode[map[string]entry](t, string(raw[8:end])), raw[end:]
}

func fromF16(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	default:
		return math.NaN()
	}
}

func readTensors(t *testing.T, path string) map[string]tensor {
	t.Helper()
	header, raw := readEntries(t, path)
	tensors := map[string]tensor{}
	for name, e := range header {
		var values []float64
		for data := raw[e.Offsets[0]:e.Offsets[1]]; len(data) > 0; {
			switch e.DType {
			case "F64":
				values, data = append(values, math.Float64frombits(le.Uint64(data))), data[8:]
			case "F32":
				values, data = append(values, float64(math.Float32frombits(le.Uint32(data)))), data[4:]
			case "BF16":
				values, data = append(values, float64(math.Float32frombits(uint32(le.Uint16(data))<<16))), data[2:]
			case "F16":
				values, data = append(values, fromF16(le.Uint16(data))), data[2:]
			case "I32":
				values, data = append(values, float64(int32(le.Uint32(data)))), data[4:]
			case "I64":
				values, data = append(values, float64(int64(le.Uint64(data)))), data[8:]
			case "F8_E4M3", "F8_E5M2": // as their codes
				values, data = append(values, float64(data[0])), data[1:]
			default:
				require.FailNow(t, "unexpected dtype", e.DType)
			}
		}
		if e.DType != "" {
			tensors[name] = tensor{e.DType, e.Shape, values}
		}
	}
	return tensors
}

// writeTensors takes F64, F32, BF16, I32 and I8 tensors, and empty ones of any dtype.
func writeTensors(t *testing.T, tensors map[string]tensor) string {
	t.Helper()
	header := map[string]entry{}
	var data []byte
	for name, tensor := range tensors {
		start := len(data)
		for _, value := range tensor.values {
			switch tensor.dtype {
			case "F64":
				data = le.AppendUint64(data, math.Float64bits(value))
			case "I32":
				data = le.AppendUint32(data, uint32(int32(value)))
			case "BF16":
				data = le.AppendUint16(data, uint16(math.Float32bits(float32(value))>>16))
			case "I8":
				data = append(data, byte(int8(value)))
			default:
				data = le.AppendUint32(data, math.Float32bits(float32(value)))
			}
		}
		header[name] = entry{tensor.dtype, tensor.shape, [2]int64{int64(start), int64(len(data))}}
	}
	return writeEntries(t, header, data)
}

func writeEntries(t *testing.T, header map[string]entry, data []byte) string {
	t.Helper()
	text, err := json.Marshal(header)
	require.NoError(t, err)
	return writeFile(t, "inputs.safetensors", string(slices.Concat(le.AppendUint64(nil, uint64(len(text))), text, data)))
}

// outputsOf runs a harness on given inputs.
func outputsOf(t *testing.T, binary string, inputs map[string]tensor, flags ...string) map[string]tensor {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.safetensors")
	passes(t, binary, append(flags, "--inputs", writeTensors(t, inputs), "--outputs", path)...)
	return readTensors(t, path)
}
