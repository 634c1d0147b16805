// Lines prints the stack of a return address in inlined C++.
package main

// #cgo CXXFLAGS: -O2 -g1
// #include <stdint.h>
// uintptr_t schedule(void);
import "C"

import (
	"fmt"

	"github.com/cclgen/cclgen/internal/base/checkmode"
)

func main() {
	findings, located, err := checkmode.ReadFindings(fmt.Appendf(nil, `[{"places": [{"stack": [%d]}]}]`, C.schedule()))
	if err != nil {
		panic(err)
	}
	fmt.Print(findings[0].Places[0].Stack, located)
}
