package slack

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

func TestToolsAreListedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	s := connect(t, fake.URL)
	s.SnapshotTools()
	list, err := s.ListTools(t.Context(), nil)
	encoded, _ := json.Marshal(list)
	if t.Logf("the list is %d bytes", len(encoded)); err != nil || len(encoded) >= 8000 {
		t.Errorf("too long, or %v", err)
	}
	wantRequests(t, fake, 0)

	manual, err := os.ReadFile("../../../docs/slack.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, tool := range list.Tools {
		properties, _ := tool.InputSchema.(map[string]any)["properties"].(map[string]any)
		row := fmt.Sprintf("| `%s` | %s |", tool.Name, strings.Join(slices.Sorted(maps.Keys(properties)), ", "))
		if !strings.Contains(string(manual), row) {
			t.Errorf("the manual has no row %s", row)
		}
	}
}

func TestNoTokenSendsNothing(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	calls := map[string]any{
		toolUnreads: nil, toolMentions: nil, toolChannels: nil, toolDecide: nil, toolCatchUp: catchUpArgs{Channel: "C0ENG"},
		toolFind: findArgs{Query: "x"}, toolMark: markArgs{Channel: "C0ENG"}, "write-message": writeArgs{Channel: "C0ENG", Message: "x"},
	}
	for tool, args := range calls {
		connect(t, fake.URL, userToken+"= ").fail(tool, args).has(userToken)
		connect(t, fake.URL, userToken+"=", browserToken+"=xoxc-1").fail(tool, args).has(browserCookie)
	}
	wantRequests(t, fake, 0)
}

func TestAUserTokenWinsAndCarriesNoCookie(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	connect(t, fake.URL, asBrowser[1:]...).call(toolUnreads, nil)
	for _, r := range fake.Requests() {
		if r.Token != "xoxp-1" || r.Cookie != "" {
			t.Errorf("sent %+v", r)
		}
	}
}

func TestBadSettingsNameTheirVariable(t *testing.T) {
	t.Parallel()
	for _, variable := range []string{"SLACK_MCP_AUTO_MARK_READ=maybe", "SLACK_MCP_PROXY=ftp://me:hunter2@127.0.0.1", "SLACK_MCP_SERVER_CA=doc.go", "SLACK_MCP_SERVER_CA=absent"} {
		name, _, _ := strings.Cut(variable, "=")
		if _, err := settings(t, "", variable); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", variable, err)
		}
	}
}

func TestProxyAndAuthority(t *testing.T) {
	t.Parallel()
	fake, direct := acme(t), acme(t)
	connect(t, direct.URL, "SLACK_MCP_PROXY="+strings.TrimSuffix(fake.URL, "/api/")).call(toolUnreads, nil)
	wantRequests(t, direct, 0)

	secure := httptest.NewUnstartedServer(direct.Mux)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	connect(t, secure.URL+"/api").fail(toolUnreads, nil).has("certificate")
	wantRequests(t, direct, 0)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	saved := "\ufeff" + strings.ReplaceAll(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})), "\n", "\r\n")
	if err := os.WriteFile(authority, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	connect(t, secure.URL+"/api", "SLACK_MCP_SERVER_CA="+authority).call(toolUnreads, nil)
	connect(t, secure.URL+"/api", "SLACK_MCP_SERVER_CA_INSECURE=true").call(toolUnreads, nil)
}

type headers map[string]string

func (h headers) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestHTTPWantsTheKey(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	t.Setenv("SLACK_MCP_SSE_API_KEY", "key")
	for _, sse := range []bool{false, true} {
		fake := acme(t)
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		client := slackapi.New(slackapi.Options{Token: "xoxp-1", URL: fake.URL})
		ctx, stop := context.WithCancel(t.Context())
		served := make(chan error)
		go func() { served <- ServeHTTP(ctx, NewServer(client, false), listener, sse) }()
		call := func(h headers, revision string) error {
			address, httpClient := "http://"+listener.Addr().String(), &http.Client{Transport: h}
			var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: address + "/mcp", HTTPClient: httpClient, MaxRetries: -1}
			if sse {
				transport = &mcp.SSEClientTransport{Endpoint: address + "/sse", HTTPClient: httpClient}
			}
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				return err
			}
			defer session.Close()
			_, err = session.CallTool(ctx, &mcp.CallToolParams{Name: toolUnreads})
			return err
		}
		for _, h := range []headers{{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer key", "Origin": "https://other.example"}} {
			if call(h, "") == nil {
				t.Errorf("%v got in", h)
			}
		}
		wantRequests(t, fake, 0)
		for _, revision := range []string{"", "2025-06-18"} {
			if err := call(headers{"Authorization": "Bearer key"}, revision); err != nil {
				t.Errorf("sse %v, revision %q: %v", sse, revision, err)
			}
		}
		wantRequests(t, fake, 2, "conversations.info")
		stop()
		if err := <-served; err != nil {
			t.Error(err)
		}
		client.Close()
	}
}
