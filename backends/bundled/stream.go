package bundled

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// maxMessage is the size of the largest message that a bundled server takes.
const maxMessage = 16 << 20

// ServeStdio is Serve on stdin and stdout.
func ServeStdio(ctx context.Context, server *mcp.Server) error {
	return Serve(ctx, server, os.Stdin, os.Stdout)
}

// Serve serves one client on a stream of lines. The client hanging up and ctx ending are both a clean end.
// It does not wait for calls in flight once ctx ends, since AI tools follow their signal with SIGKILL in half a second.
// out must take writes from several goroutines, and keep each whole.
func Serve(ctx context.Context, server *mcp.Server, in io.Reader, out io.WriteCloser) error {
	passed, toServer := io.Pipe()
	session, err := server.Connect(ctx, &mcp.IOTransport{Reader: passed, Writer: out, MaxLineLength: -1}, nil)
	if err != nil {
		return err
	}
	go func() { toServer.CloseWithError(wire.ReadLines(in, maxMessage, sieve{toServer, out})) }()
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case <-ctx.Done():
		return nil
	case err := <-ended:
		return err
	}
}

// sieve answers the messages that the SDK cannot read, at any of which it would end the session, and passes on the rest.
type sieve struct{ server, client io.Writer }

// Receive implements wire.Receiver.
func (s sieve) Receive(m *wire.Message) {
	line := append(m.Bytes(), '\n')
	if _, err := jsonrpc.DecodeMessage(line); err == nil {
		_, _ = s.server.Write(line) // it fails only once the session has ended
	} else if m.IsRequest() {
		s.Reject(&wire.BadFrame{Err: err, Code: wire.CodeInvalidRequest, ID: m.ID})
	}
}

// Reject implements wire.Receiver.
func (s sieve) Reject(bad *wire.BadFrame) {
	if errors.Is(bad.Err, wire.ErrTooLarge) {
		bad.Err = fmt.Errorf("it is over the %d MiB that this server takes; send less at a time", maxMessage>>20)
	}
	if !bad.IsReply {
		_, _ = s.client.Write(append(bad.Reply().Bytes(), '\n')) // a client that has gone is not told
	}
}
