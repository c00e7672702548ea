package buildinfo

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// Name is the program's name, on the command line and in MCP.
const Name = "socratic-shell"

// version is set by the linker in a release.
var version string

// Version returns the release, or "devel" for a build that has none.
var Version = sync.OnceValue(func() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
})

// Executable returns a path to the running program. On Linux it holds even once the file has been replaced.
func Executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// ID is short, and differs between any two builds that may not understand each other.
var ID = sync.OnceValue(func() string {
	id := Version()
	path, _ := Executable()
	if info, err := os.Stat(path); err == nil {
		if id += fmt.Sprint(" ", info.Size()); version == "" { // copies of a release are alike, whatever their dates
			id += fmt.Sprint(" ", info.ModTime().UnixNano())
		}
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:6])
})
