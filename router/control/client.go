package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/socket"
)

// patience is how long a router has to answer.
const patience = 2 * time.Second

// find returns the processes that have left a socket in a folder.
func find(dir string) (found []Process, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		p := Process{socket: filepath.Join(dir, entry.Name())}
		if _, err := fmt.Sscanf(entry.Name(), socketPrefix+"%d-", &p.PID); err == nil {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b Process) int { return cmp.Compare(a.PID, b.PID) })
	return found, err
}

// sweep removes the sockets of routers that were killed.
func sweep(dir string) {
	found, _ := find(dir)
	ask(context.Background(), slices.DeleteFunc(found, func(p Process) bool { return alive(p.PID) }), request{})
}

// askAll is ask for every process of a home folder.
func askAll(ctx context.Context, home string, req request) ([]Process, error) {
	dir, err := socket.Dir(home)
	if err != nil {
		return nil, err
	}
	found, err := find(dir)
	return ask(ctx, found, req), err
}

// ask returns the processes' answers. One that hangs has only its PID and an Error, and one that has ended is left out.
func ask(ctx context.Context, processes []Process, req request) []Process {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answers := make([]Process, len(processes))
	var asking sync.WaitGroup
	for i, p := range processes {
		asking.Go(func() {
			answer := Process{socket: p.socket}
			switch err := exchange(ctx, p.socket, req, &answer); {
			case err == nil:
				answers[i] = answer
			case ctx.Err() != nil, errors.Is(err, syscall.EAGAIN): // the second once its backlog is full
				answers[i] = Process{PID: p.PID, Error: fmt.Sprintf("it did not answer in %v", patience), socket: p.socket}
			case !alive(p.PID):
				_ = os.Remove(p.socket) // somebody else may have
			}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(answers, func(p Process) bool { return p.socket == "" })
}

func exchange(ctx context.Context, path string, req request, answer *Process) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := json.NewEncoder(conn).Encode(req); err != nil {
		return err
	}
	return json.NewDecoder(conn).Decode(answer)
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid) // on Windows this is the test
	if err != nil {
		return false
	}
	defer process.Release() //nolint:errcheck // it only frees a handle
	return !errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// failures joins what went wrong in each process.
func failures(processes []Process) (err error) {
	for _, p := range processes {
		if p.Error != "" {
			err = errors.Join(err, fmt.Errorf("router %d: %s", p.PID, p.Error))
		}
	}
	return err
}
