package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// BenchmarkTenSessions weighs ten sessions that each use the four reference servers: directly, and shared.
func BenchmarkTenSessions(b *testing.B) {
	const sessions = 10
	bin := filepath.Join(outsideFolder(b, "MCP_SERVERS_DIR"), "node_modules", ".bin")
	servers := []struct {
		name, tool string
		arguments  raw
	}{
		{"everything", "echo", `{"message":"hello"}`},
		{"filesystem", "list_allowed_directories", `{}`},
		{"memory", "read_graph", `{}`},
		{"sequential-thinking", "sequentialthinking", `{"thought":"Tea.","thoughtNumber":1,"totalThoughts":1,"nextThoughtNeeded":false}`},
	}
	call := func(c *client, tool string, arguments raw) {
		if reply := callWith(c, tool, arguments); reply.Result == "" || reply.Failed() {
			b.Fatalf("%s: %s", tool, reply)
		}
	}
	for b.Loop() {
		h := mcptest.NewHome(b)
		h.Env = append(h.Env, "PATH="+os.Getenv("PATH"))
		var config []string
		var direct []*client
		for i, server := range servers {
			program, args := filepath.Join(bin, "mcp-server-"+server.name), []string{}
			config = append(config, fmt.Sprintf("[backends.b%d]\nbinary = %q\n%s\n", i, program, shareUser))
			if server.name == "filesystem" {
				args = append(args, h.Work)
				config[i] += fmt.Sprintf("args = [%q]\n", h.Work)
			}
			for range sessions {
				cmd := exec.Command(program, args...)
				cmd.Env = h.Env
				c := mcptest.Dial(b, cmd)
				c.Initialize("direct")
				call(c, server.tool, server.arguments)
				direct = append(direct, c)
			}
		}
		alone := weighTwice(b, h)
		for _, c := range direct {
			must(b, c.Process.Kill())
			c.Exit()
		}

		h.Configure(config...)
		for range sessions {
			c := h.Connect()
			c.Tools()
			for i, server := range servers {
				call(c, fmt.Sprintf("b%d__%s", i, server.tool), server.arguments)
			}
		}
		shared := weighTwice(b, h)
		for i, when := range []string{"in-use", "at-rest"} {
			b.ReportMetric(alone[i], "direct-MB-"+when)
			b.ReportMetric(shared[i], "shared-MB-"+when)
			b.ReportMetric(shared[i]/alone[i], "of-direct-"+when)
		}
	}
}

// weighTwice weighs right after the calls, and again when Node.js has given back what it will, which takes it 40 s.
func weighTwice(t testing.TB, h *mcptest.Home) [2]float64 {
	time.Sleep(time.Second)
	inUse := weigh(t, h)
	time.Sleep(time.Minute)
	return [2]float64{inUse, weigh(t, h)}
}

// weigh returns the proportional set size, in MB, of the processes that run in a home or run the program.
func weigh(t testing.TB, h *mcptest.Home) (total float64) {
	dirs, err := filepath.Glob("/proc/[0-9]*")
	must(t, err)
	for _, dir := range dirs {
		program, _ := os.Readlink(dir + "/exe")
		environ, _ := os.ReadFile(dir + "/environ")
		if program != mcptest.Binary(t) && !strings.Contains(string(environ), h.Dir) {
			continue
		}
		rollup, _ := os.ReadFile(dir + "/smaps_rollup")
		_, line, _ := strings.Cut(string(rollup), "\nPss:")
		var kibibytes float64
		_, _ = fmt.Sscan(line, &kibibytes) // one that has just ended weighs nothing
		total += kibibytes * 1024 / 1e6
	}
	return total
}
