// Package buildinfo says which release of the program is running.
package buildinfo

import "runtime/debug"

// Name is the program's name, on the command line and in MCP.
const Name = "socratic-shell"

// version is set by the linker in a release.
var version string

// Version returns the release, or "devel" for a build that has none.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
