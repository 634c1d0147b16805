package options

import (
	"errors"
	"fmt"
	"os"
)

// KernelObjectVariable tells a harness where cclgen has put the shared object of the --kernel file.
const KernelObjectVariable = "CCLGEN_KERNEL_OBJECT"

// ErrKernelUnderLauncher refuses --kernel where the ranks are processes.
var ErrKernelUnderLauncher = errors.New("--kernel keeps all ranks in one process, where cclgen stands in for MPI; " +
	"run it with --ranks and no launcher")

func (o *Options) checkKernel() error {
	switch {
	case o.Kernel != "":
	case o.CheckIndex:
		return errors.New("--check-index searches a hand-written kernel; name one with --kernel FILE")
	case o.ValuesOnly:
		return errors.New("--values-only is for a hand-written kernel; name one with --kernel FILE")
	case o.Workspace != nil:
		return errors.New("--workspace is for a hand-written kernel; name one with --kernel FILE")
	default:
		return nil
	}
	info, err := os.Stat(o.Kernel)
	switch {
	case err != nil:
		return fmt.Errorf("--kernel %s: %w; `cclgen export RECIPE --backend cuda --stub` writes a file to start from", o.Kernel, withoutPath(err))
	case !info.Mode().IsRegular():
		return fmt.Errorf("--kernel %s is not a regular file; give a .cu or .hip file", o.Kernel)
	case o.ValuesOnly && o.Check:
		return errors.New("--values-only leaves out the checked run that --check or --trace asks for; drop one of them")
	case o.Workers.Count() > 1:
		return errors.New("--kernel takes no --workers, since such a kernel has one set of static variables on each rank")
	case o.Launcher != "" || o.Rendezvous != "":
		return ErrKernelUnderLauncher
	}
	return nil
}
