package backends

import (
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/sony/gobreaker/v2"
)

const (
	tripAfter = 5               // failures in a row open the breaker
	openFor   = 5 * time.Second // then the next call is a probe
)

// fuse keeps a failing server from being tried too often: starts back off, and the breaker fails calls at once.
// While the server works, a call touches neither.
type fuse struct {
	breaker  *gobreaker.TwoStepCircuitBreaker[struct{}]
	backoff  backoff.BackOff
	cause    error // the last failure; nil once a call has worked
	failedAt time.Time
	pause    time.Duration // from failedAt to the next start
}

func newFuse() fuse {
	return fuse{
		breaker: gobreaker.NewTwoStepCircuitBreaker[struct{}](gobreaker.Settings{
			Timeout:     openFor,
			ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= tripAfter },
		}),
		backoff: backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(100*time.Millisecond), backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0.25),
			backoff.WithMaxInterval(7*time.Second), backoff.WithMaxElapsedTime(0)),
	}
}

// failed counts a failure of work that began at since, and reports whether it did.
// Work that began before the last failure fell to the same fault, which counts once.
func (f *fuse) failed(cause error, since time.Time) bool {
	if f.cause != nil {
		if since.Before(f.failedAt) {
			return false
		}
		f.pause = f.backoff.NextBackOff() // the first failure costs no wait
	}
	f.cause, f.failedAt = cause, time.Now()
	f.record(cause)
	return true
}

func (f *fuse) worked() {
	if f.cause != nil && f.record(nil) {
		f.cause, f.pause = nil, 0
		f.backoff.Reset()
	}
}

func (f *fuse) record(outcome error) bool {
	done, err := f.breaker.Allow()
	if err == nil {
		done(outcome)
	}
	return err == nil
}

func (f *fuse) isOpen() bool { return f.cause != nil && f.breaker.State() == gobreaker.StateOpen }

// nextTry returns when the server may be started again.
func (f *fuse) nextTry() time.Time {
	if f.isOpen() {
		return f.failedAt.Add(max(f.pause, openFor))
	}
	return f.failedAt.Add(f.pause)
}
