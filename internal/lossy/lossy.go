package lossy

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	patience   = 100 * time.Millisecond
	maxWaiting = 1000
)

// Writer passes writes on in order. While its target keeps up they are done when Write returns, so there is nothing
// to flush at exit. Once the target stalls they wait in the background, and past a bound they are dropped.
type Writer struct {
	To io.Writer

	mu      sync.Mutex
	waiting [][]byte // the first is being written
}

// Write never fails.
func (w *Writer) Write(data []byte) (int, error) {
	w.mu.Lock()
	idle := len(w.waiting) == 0
	if len(w.waiting) < maxWaiting {
		w.waiting = append(w.waiting, bytes.Clone(data))
	}
	w.mu.Unlock()
	if idle {
		done := make(chan struct{})
		go w.drain(done)
		select {
		case <-done:
		case <-time.After(patience):
		}
	}
	return len(data), nil
}

func (w *Writer) drain(done chan<- struct{}) {
	defer close(done)
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.waiting) > 0 {
		data := w.waiting[0]
		w.mu.Unlock()
		_, _ = w.To.Write(data)
		w.mu.Lock()
		w.waiting = w.waiting[1:]
	}
}
