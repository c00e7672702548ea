package wire

import "slices"

// Burst gathers the Writers that were sent to while the frames of one read were handled, so that each writes once.
// It belongs to the reading goroutine.
type Burst struct {
	writers []*Writer
	frames  int
}

// maxBurst is how many frames wait for each other. With no bound, a client with many calls in flight, the router and
// the backend would take turns on all of them; with one, each works while the others do.
const maxBurst = 32

// count notes that a frame has been handled.
func (b *Burst) count() {
	if b.frames++; b.frames == maxBurst {
		b.end()
	}
}

func (b *Burst) add(w *Writer) {
	if !slices.Contains(b.writers, w) {
		b.writers = append(b.writers, w)
	}
}

func (b *Burst) end() {
	for i, w := range b.writers {
		w.mu.Lock()
		w.flush()
		w.mu.Unlock()
		b.writers[i] = nil
	}
	b.writers, b.frames = b.writers[:0], 0
}
