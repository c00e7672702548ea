package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestChaos(t *testing.T) { runChaos(t, 3000, 100) }

// BenchmarkChaos is the full run. It fails as the test does.
func BenchmarkChaos(b *testing.B) {
	for b.Loop() {
		figures := runChaos(b, 200_000, 1000)
		for unit, n := range figures {
			b.ReportMetric(n, unit)
		}
	}
}

const (
	chaosSeed     = 1
	chaosInFlight = 64
	victims       = 5 // of ten backends, the first five
)

// chaos is a session whose victims are harmed at random while all its backends are called.
type chaos struct {
	t       testing.TB
	home    *mcptest.Home
	client  *client
	random  *rand.Rand
	servers [2 * victims]server
	work    sync.WaitGroup
}

type server struct {
	*backend
	name    string
	edits   int
	process atomic.Pointer[os.Process] // that answered last
	worked  atomic.Int64
	failed  atomic.Int64
}

func runChaos(t testing.TB, calls, harmEvery int) (figures map[string]float64) {
	ch := &chaos{t: t, home: mcptest.NewHome(t), random: rand.New(rand.NewPCG(chaosSeed, 0))}
	for i := range ch.servers {
		ch.servers[i].backend, ch.servers[i].name = healthy(t), fmt.Sprint("b", i)
	}
	ch.configure()
	prime(t, ch.home)
	twin := ch.connect() // counting goroutines ends a router, so one that is left alone stands for the start
	ch.client = ch.connect()

	began, places := time.Now(), make(chan struct{}, chaosInFlight)
	for n := range calls {
		if n%harmEvery == harmEvery/2 {
			ch.harm(&ch.servers[ch.random.IntN(victims)])
		}
		i, name := ch.random.IntN(len(ch.servers)), [...]string{"work", "look"}[ch.random.IntN(2)]
		places <- struct{}{}
		ch.work.Go(func() {
			defer func() { <-places }()
			ch.call(&ch.servers[i], name, n, i < victims)
		})
	}
	ch.work.Wait()
	figures = map[string]float64{"calls/s": float64(calls) / time.Since(began).Seconds(), "faults": float64(calls / harmEvery)}

	for i := range ch.servers {
		s, kind := &ch.servers[i], "healthy"
		if i < victims {
			kind = "victim"
			mcptest.Eventually(t, s.name+" works again", func() bool { return !ch.client.Call(s.name + "__look").Failed() })
		}
		effects := s.Notes()
		figures["answered"] += float64(s.worked.Load() + s.failed.Load())
		figures[kind+"-failures"] += float64(s.failed.Load())
		figures["repeated-effects"] += float64(len(effects) - len(slices.Compact(slices.Sorted(slices.Values(effects)))))
	}
	equal(t, "calls answered", figures["answered"], float64(calls))
	equal(t, "effects that happened twice", figures["repeated-effects"], 0)

	mcptest.Eventually(t, "the router has no child left", func() bool { return !hasChildren(ch.client) })
	for i := range ch.servers {
		equal(t, "processes left", len(ch.servers[i].Running()), 0)
	}
	mcptest.Eventually(t, "its descriptors are back at their start", func() bool { return descriptors(ch.client) <= descriptors(twin) })
	before, after := goroutines(t, twin), goroutines(t, ch.client)
	if figures["leaked-goroutines"] = float64(len(after) - len(before)); len(after) > len(before) {
		t.Errorf("goroutines at the start were made by %q, and at the end by %q", before, after)
	}
	return figures
}

func (ch *chaos) configure() {
	var config []string
	for i := range ch.servers {
		s := &ch.servers[i]
		settings := []string{`idle_timeout = "500ms"`, fmt.Sprintf(`env = { EDITS = "%d" }`, s.edits)}
		if i < victims {
			settings = append(settings, `timeout = "500ms"`, `health_interval = "100ms"`)
		}
		config = append(config, s.Entry(s.name, settings...))
	}
	ch.home.Configure(config...)
}

func (ch *chaos) connect() *client {
	c := ch.home.Connect()
	equal(ch.t, "tools", len(c.Tools()), 2*len(ch.servers))
	return c
}

// call checks that a call gets its own answer, or from a victim a failure result. The client checks that it gets one only.
func (ch *chaos) call(s *server, name string, n int, mayFail bool) {
	mark := step{Progress: fmt.Sprint(n)}
	if name == "work" {
		mark = step{Note: fmt.Sprint(n)}
	}
	reply := ch.client.Call(s.name+"__"+name, mark)
	echo := reply.Echo()
	if echo.Arguments != mcptest.Do(mark) {
		if s.failed.Add(1); !mayFail || !reply.Failed() || !strings.Contains(reply.Text(), s.name) {
			ch.t.Errorf("call %d to %s got %s", n, s.name, reply)
		}
		return
	}
	s.worked.Add(1)
	if known := s.process.Load(); known == nil || known.Pid != echo.Pid {
		process, _ := os.FindProcess(echo.Pid) // a handle, which cannot come to mean another process
		s.process.Store(process)
	}
}

func (ch *chaos) harm(s *server) {
	process := s.process.Load()
	signal := func(sig syscall.Signal) {
		if process != nil {
			_ = process.Signal(sig) // it may have ended already
		}
	}
	fault, pause := ch.random.IntN(4), time.Duration(ch.random.IntN(700))*time.Millisecond
	switch fault {
	case 0:
		signal(syscall.SIGKILL)
	case 1:
		signal(syscall.SIGSTOP) // sometimes for longer than its timeout
		ch.work.Go(func() {
			time.Sleep(pause)
			signal(syscall.SIGCONT)
		})
	case 2:
		line := strings.Repeat("flood ", 100) + "\n"
		ch.work.Go(func() {
			ch.client.Call(s.name+"__work", step{Stdout: line, Stderr: line, Progress: line, Notify: listChanged, Times: 500}, step{Size: 500_000})
		})
	case 3:
		s.edits++
		ch.configure()
	}
}

func hasChildren(c *client) bool {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", c.Process.Pid))
	return slices.ContainsFunc(lists, func(path string) bool {
		pids, _ := os.ReadFile(path)
		return len(pids) > 0
	})
}

func descriptors(c *client) int {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", c.Process.Pid))
	return len(open)
}

// goroutines has the router dump its stacks and die, and returns who made each goroutine that is not the runtime's.
func goroutines(t testing.TB, c *client) []string {
	must(t, c.Process.Signal(syscall.SIGQUIT))
	c.Exit()
	var makers []string
	for _, match := range regexp.MustCompile(`(?m)^created by (\S+)`).FindAllStringSubmatch(c.Stderr(), -1) {
		if !strings.HasPrefix(match[1], "runtime.") {
			makers = append(makers, filepath.Base(match[1]))
		}
	}
	if len(makers) == 0 {
		t.Error("the router dumped no stacks")
	}
	return makers
}
