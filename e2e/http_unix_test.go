//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
)

func awaitClosed(t testing.TB, server *webtest.Server) {
	t.Helper()
	mcptest.Eventually(t, "the server takes no connection", func() bool { return !accepts(strings.TrimPrefix(server.URL, "http://")) })
}

func accepts(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func TestHTTPDrainsOnSIGTERM(t *testing.T) {
	t.Parallel()
	b, server, c := serveHTTP(t, script{})
	slow := []step{{Progress: "on"}, {Await: "terminated"}}
	legacy := server.As(webtest.Token).Open(legacyEra)
	stream, old := legacy.Do("GET", "/mcp", ""), c.Do("GET", "/sse", "")
	c.Do("POST", string(old.Event()), legacyCall(slow...))
	old.Next()
	calls := []*webtest.Response{legacy.Post(legacyCall(slow...)), c.Modern(modernCall(slow...)), old}
	listening := c.Modern(webtest.Request("subscriptions/listen", objectOf(modernMeta, `"notifications":{}`)))

	server.Terminate()
	awaitClosed(t, server)
	equal(t, "the end of a subscription", listening.Reply().Result.Get("_meta", specKey+"subscriptionId"), "1")
	inTime := deadline(t, 0)
	b.Open("terminated")
	for _, call := range calls {
		works(t, call.Reply())
	}
	stream.All()
	equal(t, "the exit status", server.Exit().ExitCode(), 0)
	inTime("the exit")
	awaitStopped(t, b)
}

func TestHTTPDrainWaitsForABodyThatIsOnItsWay(t *testing.T) {
	t.Parallel()
	_, server, c := serveHTTP(t, script{})
	c.Open(legacyEra)
	conn, err := net.Dial("tcp", strings.TrimPrefix(server.URL, "http://"))
	must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: %d\r\n", len(legacyCall()))
	must(t, c.Header.Write(conn))
	fmt.Fprint(conn, "\r\n")
	_, err = conn.Read(make([]byte, 1)) // the server has asked for the body
	must(t, err)

	server.Terminate()
	awaitClosed(t, server)
	fmt.Fprint(conn, legacyCall())
	rest, err := io.ReadAll(conn)
	must(t, err)
	holds(t, string(rest), "200 OK", "Pid")
}

func TestHTTPDrainEndsAtItsTimeoutOrASecondSignal(t *testing.T) {
	t.Parallel()
	b, server, c := serveHTTP(t, script{}, "--drain-timeout", "100ms")
	call := c.Modern(modernCall(step{Progress: "on"}, mcptest.Hang))
	server.Terminate()
	fails(t, call.Reply(), "alpha")
	equal(t, "the exit status", server.Exit().ExitCode(), 0)
	awaitStopped(t, b)

	b, server, c = serveHTTP(t, script{}, "--drain-timeout", "1h")
	c.Modern(modernCall(step{Progress: "on"}, mcptest.Hang))
	server.Terminate()
	mcptest.Eventually(t, "the server says that it is stopping", func() bool { return strings.Contains(server.Stderr(), "second signal") })
	server.Terminate()
	server.Exit()
	awaitStopped(t, b)
}

// startNginx runs nginx with the manual's config, in which only the addresses are changed, and returns its URL.
func startNginx(t *testing.T, nginx string, replicas []*webtest.Server) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := free.Addr().String()
	must(t, free.Close())
	addresses := []string{"127.0.0.1:8080", address}
	for i, replica := range replicas {
		addresses = append(addresses, fmt.Sprint("127.0.0.1:", 8081+i), strings.TrimPrefix(replica.URL, "http://"))
	}
	site, err := os.ReadFile("../docs/nginx.conf")
	must(t, err)

	dir := t.TempDir()
	config := "daemon off; master_process off; pid nginx.pid; events {}\nhttp {\naccess_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += strings.NewReplacer(addresses...).Replace(string(site)) + "}\n"
	must(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(config), 0o600))
	running := mcptest.Dial(t, exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
	t.Cleanup(func() { _ = running.Process.Signal(syscall.SIGTERM) })
	mcptest.Eventually(t, "nginx takes connections", func() bool { return accepts(address) })
	return "http://" + address
}

func TestKillingAReplicaFailsOnlyTheCallsThatItHeld(t *testing.T) {
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		t.Skip("nginx is not on PATH")
	}
	const users = 18
	var profiles string
	for i := range users {
		profiles += fmt.Sprintf("[profiles.user%d]\ntoken = \"token-of-user-%d\"\n", i, i)
	}
	var backends []*backend
	var replicas []*webtest.Server
	for range 3 {
		b := healthy(t)
		backends, replicas = append(backends, b), append(replicas, webtest.Start(t, mcptest.NewHome(t, b.Entry("alpha"), profiles)))
	}
	url := startNginx(t, nginx, replicas)
	replicaOf := func(reply frame) int {
		return slices.IndexFunc(backends, func(b *backend) bool {
			return slices.ContainsFunc(b.Starts(), func(s mcptest.Start) bool { return s.Pid == reply.Echo().Pid })
		})
	}

	// Each user keeps one call open throughout, and makes short ones without a pause.
	type user struct {
		*webtest.Client
		replica int
		held    *webtest.Response
		worked  atomic.Int64
	}
	all := make([]user, users)
	for i := range all {
		u := &all[i]
		u.Client = webtest.NewClient(t, url, fmt.Sprint("token-of-user-", i))
		u.replica, u.held = replicaOf(u.Modern(modernCall()).Reply()), u.Modern(modernCall(step{Progress: "on"}, step{Await: "over"}))
	}
	victim, legacy := all[0].replica, webtest.NewClient(t, url, "token-of-user-0").Open(legacyEra)
	var load sync.WaitGroup
	var killed, over atomic.Bool
	stop := sync.OnceFunc(func() { over.Store(true); load.Wait() })
	defer stop()
	for i := range all {
		load.Go(func() {
			for u, n := &all[i], 0; !over.Load(); n++ {
				name, mayBeHeld := fmt.Sprintf("call %d of user %d", n, i), u.replica == victim && !killed.Load()
				if response := u.Modern(modernCall(step{Note: name, Text: name})); response.Reply().Text() == name {
					u.worked.Add(1)
				} else if !mayBeHeld {
					t.Errorf("%s failed with status %d, though the killed replica cannot have held it", name, response.Status)
				}
			}
		})
	}
	awaitMoreCalls := func() {
		for i := range all {
			before := all[i].worked.Load()
			mcptest.Eventually(t, "more calls have worked", func() bool { return all[i].worked.Load() >= before+3 })
		}
	}
	awaitMoreCalls()
	must(t, replicas[victim].Process.Kill())
	replicas[victim].Exit()
	killed.Store(true)
	awaitMoreCalls()
	stop()

	ran := map[string]bool{}
	for _, b := range backends {
		b.Open("over")
		for _, name := range b.Notes() {
			equal(t, name+" ran twice", ran[name], false)
			ran[name] = true
		}
	}
	for i := range all {
		u := &all[i]
		equal(t, fmt.Sprint("the long call of user ", i, " was lost"), u.held.Reply().Result == "", u.replica == victim)
	}
	hasStatus(t, legacy.Post(legacyCall()), 404)
	works(t, legacy.Open(legacyEra).Post(legacyCall()).Reply())
}
