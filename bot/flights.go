package bot

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// afterCancel is how long a cancelled call is taken to run on in a backend that does not heed that, and perhaps to ask something.
const afterCancel = 30 * time.Second

// flights knows whose calls are in flight. A backend's question names no call, so that is the only way to tell whose it is.
type flights struct {
	log          *slog.Logger
	mayHaveAsked func(question string) func(tool string) bool

	mu    sync.Mutex
	calls []*flight
}

type flight struct {
	ctx  context.Context // the turn's
	turn *turn
	tool string
}

func (f *flights) begin(ctx context.Context, t *turn, tool string) (end func()) {
	call := &flight{ctx, t, tool}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, call)
	remove := func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.calls = slices.DeleteFunc(f.calls, func(other *flight) bool { return other == call })
	}
	return func() {
		if ctx.Err() != nil {
			time.AfterFunc(afterCancel, remove)
		} else {
			remove()
		}
	}
}

// owner returns a live call of the one person and thread whose calls may have led to a question, or nil.
func (f *flights) owner(question string) *flight {
	mayHaveAsked := f.mayHaveAsked(question)
	f.mu.Lock()
	defer f.mu.Unlock()
	var latest *flight
	for _, call := range f.calls {
		if !mayHaveAsked(call.tool) {
			continue
		}
		if latest != nil && latest.turn.thread != call.turn.thread {
			return nil
		}
		latest = call
	}
	if latest == nil || latest.ctx.Err() != nil {
		return nil
	}
	return latest
}

func (f *flights) elicit(ctx context.Context, request *mcp.ElicitRequest) (result *mcp.ElicitResult, err error) {
	call := f.owner(request.Params.Message)
	if call == nil || request.Params.URL != "" {
		f.log.Warn("a backend's question was refused, as it is not certain whom it is for")
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	defer call.turn.survive(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(call.ctx, cancel)()
	return call.turn.elicit(ctx, request.Params)
}
