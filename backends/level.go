package backends

import (
	"context"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// SetLevel asks for log messages from this level up, now or at the next start.
func (b *Backend) SetLevel(level string) { b.update(func() { b.setLevel(level) }) }

func (b *Backend) setLevel(level string) {
	// Where several clients use one process it logs for the most curious, and each session filters.
	if b.purpose == ForClient || b.level == "" || wire.Severity(level) < wire.Severity(b.level) {
		b.level = level
	}
	r := b.run
	if r == nil || !r.ready || r.level == b.level {
		return
	}
	r.level = b.level
	if !r.revision.IsModern() && r.offers("logging") {
		request := wire.Request(nil, wire.MethodSetLevel, wire.Field("level", wire.Quote(b.level)))
		b.hold(r, func() {
			ctx, cancel := context.WithTimeout(r.ctx, time.Second) // a busy server must not hold calls up
			defer cancel()
			_, _ = r.request(ctx, request) // a refusal costs only log messages
		})
	}
}
