package server

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
)

const (
	legacy = "2025-11-25"
	modern = "2026-07-28"

	// asAsker, as the test binary's first argument, makes it a backend.
	asAsker = "-as-asker"
)

// beyondReach are the checks that a modern client cannot be promised with a legacy backend. docs/protocol.md says why.
var beyondReach = []string{
	"sep-2322-elicitation-incomplete",
	"sep-2322-ignore-unexpected-params",
	"sep-2322-multiple-inputs-incomplete",
	"sep-2575-server-rejects-undeclared-capability",
	"sep-2575-missing-capability-http-400",
}

// falseAlarm has the backend announce a list that has not changed, which the router does not pass on.
const falseAlarm = "sep-2575-server-sends-tools-list-changed-on-subscription"

// alsoRequired are scenarios that the suite does not score, but that the backend passes by itself.
var alsoRequired = map[string][]string{
	legacy: {"json-schema-2020-12", "server-session-lifecycle"},
	modern: {"json-schema-2020-12", "http-header-validation", "http-custom-header-server-validation"},
}

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == asAsker {
		if err := serveAsker(os.Args[2]); err != nil {
			log.Fatal(err)
		}
		return
	}
	os.Exit(mcptest.Run(m))
}

func TestServerScenarios(t *testing.T) {
	suite := os.Getenv("CONFORMANCE_SUITE")
	if suite == "" {
		t.Skip("CONFORMANCE_SUITE is not set; run conformance/run")
	}
	everything := filepath.Join(t.TempDir(), "everything-server")
	build := exec.Command("go", "build", "-o", everything, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the backend: %v\n%s", err, out)
	}
	for _, revision := range []string{legacy, modern} {
		for _, era := range []config.Protocol{config.ProtocolLegacy, config.ProtocolModern, config.ProtocolAuto} {
			t.Run(fmt.Sprintf("client %s, backend %s", revision, era), func(t *testing.T) {
				server := webtest.Start(t, mcptest.NewHome(t, backends(t, everything, era)))
				results := runSuite(t, suite, withToken(t, server), revision)

				scored, passed := scoredScenarios(t, suite, revision), 0
				for i, scenario := range slices.Concat(scored, alsoRequired[revision]) {
					if judge(t, results, scenario, revision == modern && era == config.ProtocolLegacy) && i < len(scored) {
						passed++
					}
				}
				t.Logf("%d of %d scenarios passed", passed, len(scored))
			})
		}
	}
}

// backends returns the router's config.
func backends(t *testing.T, everything string, era config.Protocol) string {
	entry := config.Entry{Binary: everything, Prefix: new(string), Protocol: string(era)}
	if era == config.ProtocolModern {
		self, err := os.Executable()
		if err != nil {
			t.Fatal(err)
		}
		entry.Binary, entry.Args = self, []string{asAsker, everything}
	}
	return entry.TOML("suite")
}

// withToken returns the URL of a proxy that adds the token, which the suite has no way to send.
// Host and Origin pass as they are, so the router's own checks of them are still what is tested.
func withToken(t *testing.T, server *webtest.Server) string {
	target, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httputil.ReverseProxy{ErrorLog: log.New(t.Output(), "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+webtest.Token)
	}}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).EnableFullDuplex() // an answer may begin before the body's end has been seen
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	return front.URL + "/mcp"
}

// runSuite returns the folder of the results.
func runSuite(t *testing.T, suite, address, revision string) string {
	results := t.TempDir()
	run := func(args ...string) ([]byte, error) {
		cmd := exec.Command("node", append([]string{filepath.Join(suite, "dist", "index.js"), "server", "--url", address}, args...)...)
		cmd.Dir, cmd.Env = results, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + results, "NO_COLOR=1"}
		return cmd.CombinedOutput()
	}
	// A few checks are too impatient for a backend's first start.
	if out, err := run("--scenario", "tools-call-simple-text", "--spec-version", revision); err != nil {
		t.Fatalf("the first call: %v\n%s", err, out)
	}
	_, _ = run("--requirements", revision, "--output-dir", results) // each scenario is judged by its own results
	return results
}

// scoredScenarios returns the server scenarios that the suite requires of a revision.
func scoredScenarios(t *testing.T, suite, revision string) (scenarios []string) {
	text, err := os.ReadFile(filepath.Join(suite, "requirements", revision+".yaml"))
	_, section, _ := strings.Cut(string(text), "\nserver:\n")
	for line := range strings.Lines(section) {
		name, ok := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if !ok {
			break
		}
		scenarios = append(scenarios, name)
	}
	if len(scenarios) == 0 {
		t.Fatalf("no scenarios were found for %s: %v", revision, err)
	}
	return scenarios
}

// judge reports whether a scenario had no failure, and fails the test for each failure or warning that is within reach.
func judge(t *testing.T, results, scenario string, parked bool) (passed bool) {
	var checks []struct{ ID, Status, ErrorMessage string }
	folder := regexp.MustCompile(`^server-` + scenario + `-\d{4}-`)
	entries, _ := os.ReadDir(results)
	if i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return folder.MatchString(entry.Name()) }); i >= 0 {
		text, _ := os.ReadFile(filepath.Join(results, entries[i].Name(), "checks.json"))
		_ = json.Unmarshal(text, &checks)
	}
	if passed = len(checks) > 0; !passed {
		t.Errorf("%s left no results", scenario)
	}
	for _, check := range checks {
		if check.Status != "FAILURE" && (check.Status != "WARNING" || check.ID == falseAlarm) {
			continue
		}
		passed = passed && check.Status != "FAILURE"
		if parked && slices.Contains(beyondReach, check.ID) {
			t.Logf("%s: %s cannot cross between the eras", scenario, check.ID)
		} else {
			t.Errorf("%s: %s: %s", scenario, check.ID, check.ErrorMessage)
		}
	}
	return passed
}
