package options

import "fmt"

// checkStored refuses with --verify-outputs the flags that are about a call, since it makes none.
func (o *Options) checkStored() error {
	if o.VerifyOutputs == "" {
		return nil
	}
	var other string
	switch {
	case o.Kernel != "":
		other = "--kernel"
	case o.Trace != "":
		other = "--trace"
	case o.Cases != nil:
		other = "--case"
	case o.Check:
		other = "--check"
	case o.Outputs != "":
		other = "--outputs"
	case o.Workers.Count() > 1:
		other = "--workers"
	case o.ExpectNetwork != "":
		other = "--expect-network"
	default:
		return checkTensorFile("--verify-outputs", o.VerifyOutputs)
	}
	return fmt.Errorf("--verify-outputs runs no kernel, so it takes no %s; drop one of the two", other)
}
