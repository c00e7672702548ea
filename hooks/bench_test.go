package hooks

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/backends/bundled/memory"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// BenchmarkProcess times each hook as a whole process, with 20,000 notes and 50 backends, in turns with `node -e 0`.
// The figures to read are ratios of medians: of-node, to node in the caller's environment, and of-bare-node, to node in
// the hook's nearly empty one. A variable like NODE_EXTRA_CA_CERTS can double node's time.
func BenchmarkProcess(b *testing.B) {
	node, err := exec.LookPath("node")
	if err != nil {
		b.Skip("there is no node to compare with")
	}
	var entries []string
	for i := range 50 {
		entries = append(entries, fmt.Sprintf("[backends.server%d]\nbinary = \"node\"\nargs = [\"server%[1]d.js\"]\nenv = { LEVEL = \"info\" }\n", i))
	}
	home, project := mcptest.NewHome(b, entries...), b.TempDir()
	writer := newWriter()
	var notes []string
	for range 20_000 {
		notes = append(notes, writer.text(12+writer.random.IntN(30)))
	}
	notes[100] = "The cart total is rounded once, in cents, at checkout."
	remember(b, home.Dir, project, notes...)

	for _, c := range []struct {
		name, prompt string
		event        Event
	}{
		{"start", "", ConversationStart},
		{"short", "Why is the cart total off by a cent?", PromptSubmit},
		{"common-words", strings.Join(writer.vocabulary[:8], " "), PromptSubmit},
		{"300-words", writer.text(300) + " Why is the cart total off by a cent?", PromptSubmit},
		{"100kB-paste", writer.text(12_000) + " Why is the cart total off by a cent?", PromptSubmit},
	} {
		b.Run(c.name, func(b *testing.B) {
			var ours, theirs, bares []time.Duration
			for b.Loop() {
				hook := home.Command("hook", string(c.event), "--client", "claude")
				var stdout, stderr bytes.Buffer
				hook.Stdin, hook.Stdout, hook.Stderr = strings.NewReader(contextOf(project, c.prompt)), &stdout, &stderr
				bare := exec.Command(node, "-e", "0")
				bare.Env = hook.Env
				ours, bares = append(ours, timed(b, hook)), append(bares, timed(b, bare))
				theirs = append(theirs, timed(b, exec.Command(node, "-e", "0")))
				if stderr.Len() > 0 || !strings.Contains(stdout.String(), "(id ") {
					b.Fatalf("the hook offered no note: %s%s", &stdout, &stderr)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "hook-ms")
			b.ReportMetric(median(ours)/median(theirs), "of-node")
			b.ReportMetric(median(ours)/median(bares), "of-bare-node")
		})
	}
}

func timed(b *testing.B, cmd *exec.Cmd) time.Duration {
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func median(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// writer makes up text whose words are as unevenly common as a language's: the first is in nearly every note.
type writer struct {
	random     *rand.Rand
	rank       *rand.Zipf
	vocabulary []string
}

func newWriter() *writer {
	w := &writer{random: rand.New(rand.NewPCG(1, 2))}
	syllables, endings := strings.Fields("ba con de fi gra ho ju ka lo mi nu per qui ro sta tu ve wo"), strings.Fields("d ing s tion er ly l t")
	for range 20_000 {
		word := ""
		for range 2 + w.random.IntN(2) {
			word += syllables[w.random.IntN(len(syllables))]
		}
		w.vocabulary = append(w.vocabulary, word+endings[w.random.IntN(len(endings))])
	}
	w.rank = rand.NewZipf(w.random, 1.05, 2, uint64(len(w.vocabulary)-1))
	return w
}

func (w *writer) text(words int) string {
	text := make([]string, words)
	for i := range text {
		text[i] = w.vocabulary[w.rank.Uint64()]
	}
	return strings.Join(text, " ") + "."
}

// remember stores notes for the project at dir, the oldest first.
func remember(t testing.TB, home, dir string, contents ...string) {
	t.Helper()
	var file strings.Builder
	for _, content := range contents {
		fmt.Fprintf(&file, "{\"content\": %q}\n", content)
	}
	notes, err := memory.Decode(strings.NewReader(file.String()))
	if err != nil {
		t.Fatal(err)
	}
	store := memory.Open(home, dir)
	defer store.Close()
	if _, err := store.Import(t.Context(), notes); err != nil {
		t.Fatal(err)
	}
}

func contextOf(dir, prompt string) string {
	return fmt.Sprintf(`{"session_id": "s1", "cwd": %q, "prompt": %q}`, dir, prompt)
}
