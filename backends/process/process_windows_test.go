package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

// TestMain lets the test binary be the child, since Windows has no shell to script one with.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "echo":
		_ = json.NewEncoder(os.Stdout).Encode(os.Args[2:])
		os.Exit(3)
	case "launch":
		child := exec.Command(os.Args[0], "sleep")
		if child.Start() == nil {
			fmt.Println(child.Process.Pid)
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "route":
		if p, err := Start(Spec{Path: os.Args[0], Args: []string{"launch"}}); err == nil {
			_, _ = io.Copy(os.Stdout, p.Stdout)
		}
	case "save":
		_, _ = io.Copy(io.Discard, os.Stdin)
		time.Sleep(300 * time.Millisecond)
		_ = os.WriteFile(os.Args[2], nil, 0o600)
	case "leave":
		if p, err := Start(Spec{Path: os.Args[0], Args: []string{"save", os.Args[2]}}); err == nil {
			p.Stop()
			Linger()
		}
	case "sleep":
		time.Sleep(time.Minute)
	default:
		os.Exit(m.Run())
	}
}

// readProcess opens the process whose id comes next from r.
func readProcess(t *testing.T, r io.Reader) windows.Handle {
	t.Helper()
	var pid uint32
	if _, err := fmt.Fscanln(r, &pid); err != nil {
		t.Fatal(err)
	}
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(windows.TerminateProcess(process, 1), windows.CloseHandle(process)) })
	return process
}

func endsWithin(process windows.Handle, limit time.Duration) bool {
	state, _ := windows.WaitForSingleObject(process, uint32(limit.Milliseconds()))
	return state == windows.WAIT_OBJECT_0
}

func TestStopEndsGrandchildrenUnlessDetached(t *testing.T) {
	t.Parallel()
	for _, detach := range []bool{false, true} {
		p := start(t, Spec{Path: os.Args[0], Args: []string{"launch"}, Detach: detach})
		grandchild := readProcess(t, p.Stdout)
		if size, err := p.Memory(); size < 1e6 || err != nil {
			t.Errorf("Memory: %d, %v", size, err)
		}
		p.Stop()
		await(t, p.gone)
		if ended := endsWithin(grandchild, time.Second); ended == detach || p.Err().Error() != "exit status 0" {
			t.Errorf("detach %v: %v, and its child ended: %v", detach, p.Err(), ended)
		}
	}
}

func TestTreeEndsWithAKilledProgram(t *testing.T) {
	t.Parallel()
	router := exec.Command(os.Args[0], "route")
	stdout, err := router.StdoutPipe()
	if err = errors.Join(err, router.Start()); err != nil {
		t.Fatal(err)
	}
	grandchild := readProcess(t, stdout)
	_ = errors.Join(router.Process.Kill(), router.Wait())
	if !endsWithin(grandchild, 20*time.Second) {
		t.Error("the grandchild was left running")
	}
}

func TestChildSavesBeforeTheProgramLeaves(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "saved")
	err := exec.Command(os.Args[0], "leave", saved).Run()
	if _, missing := os.Stat(saved); err != nil || missing != nil {
		t.Error(err, missing)
	}
}

func TestShimPassesArgumentsAsText(t *testing.T) {
	t.Parallel()
	shim := filepath.Join(t.TempDir(), "my shim")
	if err := os.WriteFile(shim+".cmd", []byte(`@"`+os.Args[0]+`" echo %*`+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	want := []string{"-y", "", "two words", "a&echo b", `"&echo&"`, "%PATH%", "!PATH!", `C:\my dir\`, "^|<>"}
	p := start(t, Spec{Path: shim, Args: want})
	var got []string
	if err := json.NewDecoder(p.Stdout).Decode(&got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if await(t, p.Exited()); p.Err().Error() != "exit status 3" {
		t.Errorf("it ended with %v", p.Err())
	}
}
