package backends

import (
	"context"
	"errors"
	"log/slog"

	"github.com/socratic-shell/socratic-shell/backends/remote"
	"github.com/socratic-shell/socratic-shell/backends/shared"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// dial opens a pipe to the server. Nothing else in the package knows what carries it.
func (b *Backend) dial(ctx context.Context, to wire.Listener) (wire.Pipe, error) {
	limit := b.host.MaxMessageSize()
	switch {
	case b.def.URL != "":
		return remote.Dial(b.def, b.host.Home, limit, to)
	case b.def.Binary == "":
		conn := b.host.Builtin()
		return wire.NewPipe(conn, conn, limit, to), nil
	}
	program, err := b.def.LookPath()
	if err != nil {
		return nil, err
	}
	if b.def.Share != config.ShareSession && b.purpose != ForSharing {
		hello := shared.NewHello(b.def, program, limit)
		if b.def.Pin {
			hello.Approved = b.host.ApprovalFile(b.def)
		}
		b.update(func() { hello.Eras = []byte(wire.Marshal(b.eras)) })
		hello.Pipes = !b.host.Polled
		stream, err := shared.Dial(ctx, b.host.Home, hello)
		if err == nil {
			// The broker has checked each frame against the limit, and may have added a little to it.
			return brokerPipe{wire.NewPipe(stream.In, stream.Out, 2*limit, brokerListener{to})}, nil
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		slog.Warn("no broker can be had, so this session runs the backend itself", "backend", b.def.Name, "cause", err)
	}
	return b.spawn(ctx, program, limit, to)
}

// brokerPipe leads to a shared process. The broker speaks both eras, and explains that process's failures itself.
type brokerPipe struct{ wire.Pipe }

func (r *run) isBrokered() bool {
	_, ok := r.pipe.(brokerPipe)
	return ok
}

// KeyEras is where the broker's opening gives, in _meta, what it has found out about its server. It saves nothing itself.
const KeyEras = "socratic-shell/eras"

// ErrToolChanged is how the broker hands back a call that it has not run, because the start that the call waited for
// showed another definition of the tool. The session reads the list again, and decides by its own rules.
var ErrToolChanged = &wire.Error{Code: wire.CodeInternal, Message: "the tool was not called: it changed as its shared backend was restarted"}

type brokerListener struct{ wire.Listener }

func (l brokerListener) Closed(error) {
	l.Listener.Closed(errors.New("the broker that held its shared process has ended"))
}
