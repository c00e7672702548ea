package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/oauthtest"
)

// binaryVariable tells the driver where the built program is.
const binaryVariable = "CONFORMANCE_BINARY"

// isExtension reports whether a scenario is about a way to authorize that no revision requires, and the router lacks.
func isExtension(scenario string) bool {
	return slices.ContainsFunc([]string{"client-credentials", "enterprise-managed", "dpop", "wif-"}, func(name string) bool {
		return strings.HasPrefix(scenario, "auth/"+name)
	})
}

// given is what the suite tells a driver beside the server's address.
type given struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []*mcp.CallToolParams
}

// user has one backend, the suite's server, and an AI tool.
type user struct {
	given
	home    string
	session *mcp.ClientSession
}

// drive plays one scenario.
func drive(address string) error {
	scenario := os.Getenv("MCP_CONFORMANCE_SCENARIO")
	if isExtension(scenario) {
		return errors.ErrUnsupported
	}
	var u user
	err := json.Unmarshal([]byte(cmp.Or(os.Getenv("MCP_CONFORMANCE_CONTEXT"), "{}")), &u.given)
	if err != nil {
		return err
	}
	if u.home, err = os.MkdirTemp(os.Getenv("HOME"), "home"); err != nil {
		return err
	}
	entry := config.Entry{URL: address, Prefix: new(string), OAuth: config.OAuth{
		ClientID: u.ClientID, ClientSecret: u.ClientSecret, ClientMetadataURL: "https://conformance-test.local/client-metadata.json",
	}}
	if err := home.WriteFile(filepath.Join(u.home, "socratic.toml"), []byte(entry.TOML("suite"))); err != nil {
		return err
	}

	ctx := context.Background()
	if !strings.HasPrefix(scenario, "auth/") {
		return u.work(ctx, scenario)
	}
	// The user logs in first, and twice more if the router asks for it.
	for range 3 {
		if err := u.login(); err != nil {
			return err
		}
		if err = u.work(ctx, scenario); err == nil || !strings.Contains(err.Error(), "socratic-shell login suite") {
			break
		}
	}
	return err
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Getenv(binaryVariable), args...)
	cmd.Dir, cmd.Stderr = u.home, os.Stderr
	cmd.Env = append(os.Environ(), home.Variable+"="+u.home, "BROWSER=true")
	return cmd
}

// login runs the command, and visits the page that it prints.
func (u *user) login() error {
	cmd := u.command("login", "suite", "--no-keyring")
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if page := strings.TrimSpace(lines.Text()); strings.HasPrefix(page, "http") {
			if err = oauthtest.Browse(page); err != nil {
				_ = cmd.Process.Kill() // it would wait for the browser
			}
		}
	}
	return errors.Join(err, cmd.Wait())
}

// work opens a session with the router, and uses all that the server offers.
func (u *user) work(ctx context.Context, scenario string) (err error) {
	// The SDK fills in the defaults of a form that is accepted.
	client := mcp.NewClient(&mcp.Implementation{Name: "driver", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			answer := &mcp.ElicitResult{Action: "accept", Content: map[string]any{}}
			if schema, _ := json.Marshal(question.Params.RequestedSchema); strings.Contains(string(schema), `"confirmed"`) {
				answer.Content["confirmed"] = true
			}
			return answer, nil
		},
	})
	options := &mcp.ClientSessionOptions{ProtocolVersion: os.Getenv("MCP_CONFORMANCE_PROTOCOL_VERSION")}
	if u.session, err = client.Connect(ctx, &mcp.CommandTransport{Command: u.command("serve")}, options); err != nil {
		return err
	}
	defer u.session.Close()

	calls, err := u.plan(ctx, scenario)
	if err != nil {
		return err
	}
	for _, call := range calls {
		result, err := u.session.CallTool(ctx, call)
		if err != nil {
			return fmt.Errorf("%s: %w", call.Name, err)
		}
		if result.IsError {
			text, _ := json.Marshal(result.Content)
			return fmt.Errorf("%s: %s", call.Name, text)
		}
	}
	for resource, err := range u.session.Resources(ctx, nil) {
		if err == nil {
			_, err = u.session.ReadResource(ctx, &mcp.ReadResourceParams{URI: resource.URI})
		}
		if err != nil {
			return err
		}
	}
	for prompt, err := range u.session.Prompts(ctx, nil) {
		if err == nil {
			_, err = u.session.GetPrompt(ctx, &mcp.GetPromptParams{Name: prompt.Name})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plan returns the calls that the suite asks for, or else one of each listed tool.
func (u *user) plan(ctx context.Context, scenario string) ([]*mcp.CallToolParams, error) {
	listed, err := u.session.ListTools(ctx, nil)
	if err != nil || u.ToolCalls != nil || scenario == "json-schema-ref-no-deref" {
		return u.ToolCalls, err
	}
	var calls []*mcp.CallToolParams
	for _, tool := range listed.Tools {
		call := &mcp.CallToolParams{Name: tool.Name}
		switch {
		case tool.Name == "add_numbers":
			call.Arguments = map[string]int{"a": 2, "b": 3}
		case tool.Name == "json_schema_2020_12_tool":
			call.Name, call.Arguments = "json_schema_echo", map[string]any{"schema": tool.InputSchema}
		case tool.Name == "json_schema_echo":
			continue
		case scenario == "http-invalid-tool-headers":
			call.Arguments = map[string]string{"region": "north"}
		}
		calls = append(calls, call)
	}
	if len(calls) == 0 && strings.HasPrefix(scenario, "auth/") { // the server was not read; a call says why
		calls = append(calls, &mcp.CallToolParams{Name: "test_tool"})
	}
	return calls, nil
}
