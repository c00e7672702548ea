package lossy

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestStalledReaderCostsOneWaitAndGetsTheOldestLinesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, pipe := io.Pipe()
		w, began := &Writer{To: pipe}, time.Now()
		for i := range 2 * maxWaiting {
			fmt.Fprintln(w, i)
		}
		if took := time.Since(began); took != patience {
			t.Errorf("writing took %v", took)
		}
		time.AfterFunc(time.Second, func() { pipe.Close() })
		n := 0
		for lines := bufio.NewScanner(r); lines.Scan(); n++ {
			if lines.Text() != strconv.Itoa(n) {
				t.Fatalf("line %d is %s", n, lines.Text())
			}
		}
		if n != maxWaiting {
			t.Errorf("got %d lines", n)
		}
	})
}
