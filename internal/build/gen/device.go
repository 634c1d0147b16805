package gen

import (
	"encoding/json"

	"github.com/cclgen/cclgen/internal/compiler"
	"github.com/cclgen/cclgen/internal/compiler/emit/gpu"
	"github.com/cclgen/cclgen/internal/program"
)

// deviceCode is what the compiler's back end makes of a program.
type deviceCode struct {
	manifest  program.Manifest
	cuda, hip []byte
	usesBLAS  bool
}

func compileDevice(p *program.Program, symbol string, measured bool) (deviceCode, error) {
	plan, err := compiler.Compile(p)
	if err != nil {
		return deviceCode{}, err
	}
	code := deviceCode{manifest: plan.Manifest(), usesBLAS: gpu.UsesBLAS(plan)}
	if measured {
		if code.manifest.Work, err = json.Marshal(plan.Work()); err != nil {
			return deviceCode{}, err
		}
	}
	if code.cuda, err = gpu.Emit(plan, gpu.CUDA, symbol); err != nil {
		return deviceCode{}, err
	}
	code.hip, err = gpu.Emit(plan, gpu.HIP, symbol)
	return code, err
}
