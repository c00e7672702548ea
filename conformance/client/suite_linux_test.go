package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// The test binary's other roles, chosen by its first argument.
const (
	asSuite  = "-as-suite"
	asDriver = "-as-driver"
)

func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 2 && os.Args[1] == asSuite:
		err = runOnLoopback(os.Args[2:])
	case len(os.Args) > 2 && os.Args[1] == asDriver:
		err = drive(os.Args[2])
	default:
		os.Exit(mcptest.Run(m))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runOnLoopback brings up the only interface of a new network namespace, and becomes the command.
func runOnLoopback(command []string) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("bringing up loopback: %w", err)
	}
	return unix.Exec(command[0], command, os.Environ())
}

func TestClientScenarios(t *testing.T) {
	suite := os.Getenv("CONFORMANCE_SUITE")
	if suite == "" {
		t.Skip("CONFORMANCE_SUITE is not set; run conformance/run")
	}
	node, nodeErr := exec.LookPath("node")
	self, selfErr := os.Executable()
	if err := errors.Join(nodeErr, selfErr); err != nil {
		t.Fatal(err)
	}
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			results := t.TempDir()
			cmd := exec.Command(self, asSuite, node, filepath.Join(suite, "dist", "index.js"), "client", "--command", self+" "+asDriver,
				"--requirements", revision, "--timeout", "120000", "--output-dir", results)
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "NO_COLOR=1", binaryVariable + "=" + mcptest.Binary(t)}
			// The suite's servers listen on every interface, so it gets a network with no other than loopback.
			cmd.SysProcAttr = &syscall.SysProcAttr{
				Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
				UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
				GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
			}
			out, err := cmd.CombinedOutput()
			if passed := reportChecks(t, results); err != nil || passed == 0 {
				t.Errorf("the suite ended with %v:\n%s", err, out)
			} else {
				t.Logf("%d scenarios passed", passed)
			}
		})
	}
}

// reportChecks fails the test for each failure or warning in a scenario that was driven, and counts those that had none.
// That is stricter than the suite, which lets pass whatever a revision does not require.
func reportChecks(t *testing.T, results string) (passed int) {
	err := filepath.WalkDir(results, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "checks.json" {
			return err
		}
		scenario, _ := filepath.Rel(results, filepath.Dir(path))
		if isExtension(scenario) {
			return nil
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var checks []struct{ ID, Status, Description, ErrorMessage string }
		if err := json.Unmarshal(text, &checks); err != nil {
			return err
		}
		var faults []string
		for _, check := range checks {
			if check.Status == "FAILURE" || check.Status == "WARNING" {
				faults = append(faults, fmt.Sprint(check))
			}
		}
		if faults == nil {
			passed++
			return nil
		}
		stderr, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "stderr.txt"))
		t.Errorf("%s:\n%s\nThe driver said:\n%s", scenario, strings.Join(faults, "\n"), stderr)
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return passed
}
