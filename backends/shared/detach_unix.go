//go:build unix

package shared

import "syscall"

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func systemEnviron() []string { return nil }
