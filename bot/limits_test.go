package bot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// pngOf returns an image of this width, padded to at least size bytes.
func pngOf(width, size int) []byte {
	var encoded bytes.Buffer
	_ = png.Encode(&encoded, image.NewGray(image.Rect(0, 0, width, 1)))
	return append(encoded.Bytes(), make([]byte, max(size-encoded.Len(), 0))...)
}

// webpOf returns the start of a lossless image of this width.
func webpOf(width uint32) []byte {
	return append(binary.LittleEndian.AppendUint32([]byte("RIFF\x12\x00\x00\x00WEBPVP8L\x06\x00\x00\x00\x2f"), width-1), 0)
}

func TestTheLimitsOfImages(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		data []byte
		fit  int // how many of it a turn takes
	}{
		"widest": {pngOf(maxImageSide, 0), maxTurnImages}, "too wide": {pngOf(maxImageSide+1, 0), 0},
		"widest WebP": {webpOf(maxImageSide), maxTurnImages}, "WebP too wide": {webpOf(maxImageSide + 1), 0},
		"largest": {pngOf(1, maxImageBytes), 4}, "too large": {pngOf(1, maxImageBytes+1), 0},
		"a sixth of all": {pngOf(1, maxTurnImageBytes/6), 6}, "over a sixth": {pngOf(1, maxTurnImageBytes/6+1), 5},
		"broken": {pngOf(1, 0)[:12], 0},
	} {
		var given images
		for range maxTurnImages + 1 {
			_, _ = given.admit(test.data)
		}
		if given.count != test.fit {
			t.Errorf("%s: %d were taken, want %d", name, given.count, test.fit)
		}
	}
}

func TestTheLimitsOfWaitingQuestions(t *testing.T) {
	t.Parallel()
	for limit, thread := range map[int]func(int) string{maxPerThread: func(int) string { return "1" }, maxThreads: func(i int) string { return fmt.Sprint(i) }} {
		var queue threads
		for i := range limit + 1 {
			if _, ok := queue.enqueue(&event{Message: slackapi.Message{TS: thread(i)}}); ok != (i < limit) {
				t.Fatalf("with a limit of %d, question %d: %v", limit, i+1, ok)
			}
		}
	}
}

func TestTheLimitsOfAForm(t *testing.T) {
	t.Parallel()
	for size, fits := range map[[2]int]bool{{maxFields, maxChoices}: true, {maxFields + 1, 1}: false, {1, maxChoices + 1}: false} {
		properties := map[string]any{}
		for i := range size[0] {
			properties[fmt.Sprint(i)] = map[string]any{"enum": make([]int, size[1])}
		}
		if _, err := newForm(map[string]any{"properties": properties}); (err == nil) != fits || !fits && !strings.Contains(err.Error(), "at most") {
			t.Errorf("%d fields of %d choices: %v", size[0], size[1], err)
		}
	}
}
