package options

import "github.com/cclgen/cclgen/internal/base/launch"

// LeaveLauncher lets the harnesses that this process starts choose their own ranks. It cannot if a launcher started
// this process as one of several, and then returns that launcher's name.
func LeaveLauncher() string { return launch.Leave() }
