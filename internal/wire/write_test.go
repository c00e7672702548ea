package wire

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func pipe(t *testing.T, limit int) (*os.File, *Writer) {
	from, to, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	w := NewWriter(to, limit)
	t.Cleanup(func() { from.Close(); to.Close(); w.Close() })
	return from, w
}

func sized(id, size int) *Message {
	return Result(Number(int64(id)), Field("t", Quote(strings.Repeat(string(rune('a'+id%26)), size))))
}

type relay struct{ to *Writer }

func (r relay) Receive(m *Message) { _ = r.to.Send(m) }
func (relay) Reject(*BadFrame)     {}

// The reader's buffers are on loan to the queue, and must not be used again while the peer is slow.
func TestSlowPeerGetsEveryMessageWholeAndInOrder(t *testing.T) {
	from, w := pipe(t, 64<<20)
	var want strings.Builder
	for id := range 40 {
		fmt.Fprintf(&want, "%s\n", sized(id, []int{10, 3 * large, large - 1}[id%3]).Bytes())
	}
	if err := ReadLines(strings.NewReader(want.String()), 1<<20, relay{w}); err != nil {
		t.Fatal(err)
	}
	got := make([]byte, want.Len())
	if _, err := io.ReadFull(from, got); err != nil || string(got) != want.String() {
		t.Fatalf("what arrived differs from what was sent (%v)", err)
	}
}

func TestFullQueueRefusesProgressFirstAndSmallRepliesLast(t *testing.T) {
	_, w := pipe(t, leastRoom)
	huge := sized(1, leastRoom/2+2<<20)
	send := func(m *Message, want error) {
		t.Helper()
		if err := w.Send(m); !errors.Is(err, want) {
			t.Fatalf("a message of %d bytes gave %v, want %v", m.Size(), err, want)
		}
	}
	send(Notification(MethodProgress), nil)
	send(huge, nil)
	send(Notification(MethodProgress), ErrFull)
	send(huge, nil)
	send(sized(3, large), ErrFull)
	send(sized(4, 10), nil)
}

func TestTakenLeavesOutWhatADeadPeerDidNotRead(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	from, w := pipe(t, 1<<20)
	first, _ := w.Post(sized(1, 10))
	second, _ := w.Post(sized(2, 10))
	// The line end is left unread, as a stream decoder may leave it.
	if _, err := io.ReadFull(from, make([]byte, len(sized(1, 10).Bytes()))); err != nil {
		t.Fatal(err)
	}
	from.Close()
	if taken := w.Taken(); taken < first || second <= taken {
		t.Errorf("%d bytes were taken; the messages end at %d and %d", taken, first, second)
	}
}
