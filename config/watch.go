package config

import (
	"context"
	"time"
)

const (
	pollInterval = 500 * time.Millisecond
	settleTime   = 200 * time.Millisecond  // how long changed files must stay as they are
	vanishTime   = 2000 * time.Millisecond // the same, if one was emptied or removed
)

// Watch calls apply whenever a file that the config was read from has changed and settled: with the new config, or with the
// error that keeps it from loading. It returns nil when ctx ends. Given a Config's Source, it misses nothing since that load.
//
// It looks at the files on a timer. That sees every way of saving (renames, links swapped further up the path,
// network mounts, folders that do not exist yet), where change notices do not.
func Watch(ctx context.Context, source Source, apply func(*Config, error)) error {
	if source.seen == nil {
		l, err := newLoader(source)
		if err != nil {
			return err
		}
		l.source.SkipKeyring = true
		_, _ = l.load() // only to learn its inputs
		source.seen = l.inputs
	}
	for sleep(ctx, pollInterval) {
		if now := settle(ctx, source.seen); now.same(source.seen) && !source.keyringLate {
			source.seen = now
			continue
		}
		l, err := newLoader(source)
		if err != nil {
			return err
		}
		l.keyring.wait, l.keyring.stop = keyringPatience, ctx.Done()
		config, err := l.load()
		if ctx.Err() == nil && l.inputs.same(l.inputs.again()) { // else another save has begun
			source.seen, source.keyringLate = l.inputs, false
			apply(config, err)
		}
	}
	return nil
}

// settle returns the files of seen as they are now, once they have stopped changing.
func settle(ctx context.Context, seen inputs) inputs {
	now := seen.again()
	for still := time.Duration(0); !now.same(seen) && (still < settleTime || still < vanishTime && now.lost(seen)); {
		if !sleep(ctx, settleTime/2) {
			return seen
		}
		still += settleTime / 2
		if next := now.again(); !next.same(now) {
			now, still = next, 0
		}
	}
	return now
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
