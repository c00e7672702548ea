package shared

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/gofrs/flock"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// Command is the program's command that runs a broker.
const Command = "broker"

const (
	dialTime  = 5 * time.Second
	retryTime = 3 * time.Millisecond
)

// Dial returns a stream to the shared process that hello asks for.
func Dial(ctx context.Context, homeDir string, hello Hello) (Stream, error) {
	address, err := Address(homeDir)
	if err != nil {
		return Stream{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()

	// Of the sessions that find no broker, the one that gets this lock starts it.
	starter := flock.New(address + ".start")
	defer starter.Close()
	var exited <-chan struct{}
	return backoff.RetryWithData(func() (Stream, error) {
		stream, err := greet(ctx, address, hello.line())
		if err == nil {
			return stream, nil
		}
		select {
		case <-exited: // it lost the election to one that was just leaving
			exited = nil
		default:
		}
		if locked, _ := starter.TryLock(); locked && exited == nil {
			if exited, err = start(homeDir); err != nil {
				return Stream{}, backoff.Permanent(err)
			}
		}
		return Stream{}, fmt.Errorf("no broker answers at %s", address)
	}, backoff.WithContext(backoff.NewExponentialBackOff(backoff.WithInitialInterval(retryTime), backoff.WithMaxInterval(30*retryTime)), ctx))
}

func greet(ctx context.Context, address string, hello []byte) (stream Stream, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: address})
	if err != nil {
		return Stream{}, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if _, err = conn.Write(hello); err == nil {
		stream, err = awaitWelcome(conn)
	}
	switch inTime := stop(); {
	case err != nil:
		return Stream{}, errors.Join(err, conn.Close())
	case !inTime:
		return Stream{}, errors.Join(context.Cause(ctx), stream.Close())
	}
	return stream, nil
}

// start runs a broker that does not end with this process, and holds none of its variables, files or folders.
func start(homeDir string) (exited <-chan struct{}, err error) {
	program, err := buildinfo.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, Command)
	cmd.Args[0], cmd.Dir, cmd.Env, cmd.SysProcAttr = buildinfo.Name, homeDir, append(systemEnviron(), home.Variable+"="+homeDir), detached()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the broker: %w", err)
	}
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // a broker that fails shows by not answering
		close(done)
	}()
	return done, nil
}
