//go:build unix

package wire

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// openStream prepares a pipe or a socket for writes that do not wait. Anything else, such as a terminal, is left as it is.
func openStream(to io.Writer) (waiting, instant io.Writer, closeStream func() error) {
	closeStream = func() error { return nil }
	if file, ok := to.(*os.File); ok {
		if file = pollable(file); file == nil {
			return to, nil, closeStream
		}
		to, closeStream = file, file.Close
	}
	if conn := rawConn(to); conn != nil {
		w := &instantWriter{conn: conn}
		w.try = w.write
		instant = w
	}
	return to, instant, closeStream
}

// pollable returns a second handle on a pipe or a socket, in non-blocking mode, or nil.
func pollable(file *os.File) (twin *os.File) {
	if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return nil
	}
	control(file, func(fd uintptr) {
		if dup, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0); err == nil {
			_ = unix.SetNonblock(dup, true) // cannot fail on an open pipe or socket
			twin = os.NewFile(uintptr(dup), file.Name())
		}
	})
	return twin
}

// awaitInput reports whether a read failed only because it would have had to wait, and then waits for more.
// That befalls a stdin which is the same socket as stdout, and so has been made non-blocking with it.
func awaitInput(stream any, err error) (again bool) {
	if errors.Is(err, syscall.EAGAIN) {
		control(stream, func(fd uintptr) {
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1) // the next read shows any error
			again = true
		})
	}
	return again
}

func rawConn(stream any) syscall.RawConn {
	if conn, ok := stream.(syscall.Conn); ok {
		raw, _ := conn.SyscallConn()
		return raw
	}
	return nil
}

// control calls do with the descriptor of a stream that has an open one.
func control(stream any, do func(fd uintptr)) {
	if conn := rawConn(stream); conn != nil {
		_ = conn.Control(do)
	}
}

// instantWriter makes one write(2) on a non-blocking descriptor. Its fields spare each write a closure.
type instantWriter struct {
	conn syscall.RawConn
	try  func(fd uintptr)
	data []byte
	n    int
	err  error
}

func (w *instantWriter) write(fd uintptr) { w.n, w.err = syscall.Write(int(fd), w.data) }

func (w *instantWriter) Write(data []byte) (int, error) {
	w.data = data
	err := w.conn.Control(w.try)
	w.data = nil
	switch {
	case err != nil:
		return 0, err
	case w.n == len(data):
		return w.n, nil
	case w.err == nil, w.err == syscall.EAGAIN, w.err == syscall.EINTR: //nolint:errorlint // a bare errno
		return max(w.n, 0), errWouldBlock
	}
	return 0, w.err
}
