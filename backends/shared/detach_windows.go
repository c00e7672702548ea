package shared

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// systemEnviron is what it takes to find the socket's folder and to run a .cmd file.
func systemEnviron() []string {
	return []string{"TMP=" + os.TempDir(), "ComSpec=" + os.Getenv("ComSpec"), "PATHEXT=" + os.Getenv("PATHEXT")}
}
