package backends

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

var errClosed = errors.New("it was stopped, because its session ended or its entry in the config changed")

// ErrUnknownState answers the retry of a call that is not waiting for one.
var ErrUnknownState = &wire.Error{Code: wire.CodeInvalidParams, Message: "the requestState is unknown, used or expired; make the call again without it"}

// Failure is why a call got no answer, in words that a model can act on. Its text holds no secret.
type Failure struct {
	Backend      string
	Cause        string
	Stderr       string    // the last lines that the server wrote, if it is at fault
	NextTry      time.Time // zero unless it is at fault
	MayHaveActed bool
	Relayed      string // the whole text, where the broker has written it
}

func (b *Backend) failure(cause error) *Failure {
	if relayed, ok := errors.AsType[*Failure](cause); ok {
		return &Failure{Relayed: relayed.Relayed}
	}
	f := &Failure{Backend: b.def.Name, Cause: b.describe(cause)}
	if b.fuse.cause != nil && errors.Is(cause, b.fuse.cause) {
		f.Stderr, f.NextTry = b.log.lastLines(), b.fuse.nextTry()
	}
	return f
}

// describe returns a cause with its secrets masked, and cut short: it may quote a server's message of any size.
func (b *Backend) describe(cause error) string {
	return fmt.Sprintf("%.4000s", b.def.Mask(cause.Error()))
}

// stillFailing is for a call that is not tried.
func (b *Backend) stillFailing() *Failure {
	if b.fuse.isOpen() {
		return b.failure(fmt.Errorf("its circuit breaker is open after repeated failures, the last because %w", b.fuse.cause))
	}
	return b.failure(b.fuse.cause)
}

func (f *Failure) Error() string {
	if f.Relayed != "" {
		return f.Relayed
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Backend %q gave no result: %s.", f.Backend, strings.TrimSuffix(f.Cause, "."))
	if f.MayHaveActed {
		text.WriteString(" The call may have had its effect, so it was not repeated: check before you call again.")
	}
	if !f.NextTry.IsZero() {
		if wait := time.Until(f.NextTry); wait > patience {
			fmt.Fprintf(&text, " The next try is in %v; `socratic-shell restart %s` tries now.", roundUp(wait), f.Backend)
		} else {
			text.WriteString(" The next call tries it again.")
		}
		fmt.Fprintf(&text, " `socratic-shell logs %s` shows its log.", f.Backend)
	}
	if f.Stderr != "" {
		text.WriteString("\nThe last lines of its stderr:\n" + f.Stderr)
	}
	return text.String()
}

func roundUp(wait time.Duration) time.Duration {
	const step = 100 * time.Millisecond
	return (wait + step - 1).Truncate(step)
}

// Panicked logs a panic that was caught while one message was handled, and returns the error for its call.
func Panicked(cause any) error {
	slog.Error("panic while handling a message", "cause", cause, "stack", string(debug.Stack()))
	return errors.New("socratic-shell met a fault of its own; its stderr has the details")
}
