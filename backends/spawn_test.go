package backends

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOutputIsAwaitedWhileAReplyIsHandled(t *testing.T) {
	for _, test := range []struct {
		name       string
		turns      int64
		ends, want time.Duration
	}{
		{"a slow reply", 2, 2 * time.Second, 2 * time.Second},
		{"silence", 1, time.Hour, exitGrace},
		{"no end", 2, time.Hour, longestRest.Truncate(exitGrace)},
	} {
		synctest.Test(t, func(t *testing.T) {
			out, began := &output{drained: make(chan struct{})}, time.Now()
			out.turns.Store(test.turns)
			defer time.AfterFunc(test.ends, func() { close(out.drained) }).Stop()
			if out.awaitRest(); time.Since(began) != test.want {
				t.Errorf("%s: waited %v, want %v", test.name, time.Since(began), test.want)
			}
		})
	}
}
