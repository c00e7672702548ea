package wire

import (
	"errors"
	"io"
)

// Pipe is a connection to a backend, whatever carries it. What comes back goes to the Listener that it was opened with.
type Pipe interface {
	// Post sends a message without blocking, without keeping it and without calling the Listener before it returns.
	// An error means that the message has not left. The number is for comparing with Taken.
	Post(*Message) (int64, error)
	// Taken returns a number below that of any message that surely did not arrive. A pipe that reports such
	// messages through Listener.Lost returns 0 here and from Post.
	Taken() int64
	// Close ends the connection without waiting for the other side, and without calling the Listener before it returns.
	Close() error
}

// Listener takes what comes out of a Pipe. Its methods do not block, and may be called from several goroutines.
type Listener interface {
	Receiver
	// Lost says that the request with this id will get no reply, though the pipe may still work.
	Lost(id int64, err error)
	// Closed says that the pipe has ended by itself. The requests that it has not answered are lost.
	Closed(err error)
}

// What an error given to a Listener may wrap.
var (
	// ErrNotSent: the backend surely did not act on the request, so it can be sent again.
	ErrNotSent = errors.New("the request was not delivered")
	// ErrExpired: the backend has forgotten the session. A new one is opened, and that counts as no failure.
	ErrExpired = errors.New("the session has expired")
	// ErrRefused: the backend will not take this kind of request, so the other era may be worth a try.
	ErrRefused = errors.New("the request was refused")
	// ErrDeclined: the backend works, but one side will not take this request or its reply. That counts as no failure,
	// and the request is not sent again.
	ErrDeclined = errors.New("the request was declined")
	// ErrNeedsUser: nothing will work until the user acts, for example by logging in. That counts as no failure.
	ErrNeedsUser = errors.New("the user must act")
)

// NewPipe returns a Pipe over a stream of lines, such as a socket. Closing it closes out, and in is read until it ends.
func NewPipe(in io.ReadCloser, out io.WriteCloser, limit int, to Listener) Pipe {
	go func() {
		defer in.Close()
		err := ReadLines(in, limit, to)
		to.Closed(errors.Join(errors.New("the connection closed"), err))
	}()
	return &streamPipe{NewWriter(out, limit), out}
}

type streamPipe struct {
	*Writer
	stream io.Closer
}

func (p *streamPipe) Close() error { return errors.Join(p.Writer.Close(), p.stream.Close()) }
