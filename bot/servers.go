package bot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// serversFile, in the home folder, holds the workspace's backends when the bot was given none of its owner's.
const serversFile = "bot-servers.toml"

const serversHeading = "# The MCP servers that socratic-bot offers its workspace when it has no --config and no [bot].profile.\n"

// reloadTime is how long a change of servers waits for the router to follow.
const reloadTime = 20 * time.Second

// servers is where the workspace's backends are configured.
type servers struct {
	source  config.Source // as the router loads it; zero for a router that is reached by URL
	profile string
	url     string
}

func openServers(c *config.Config, environ []string) (*servers, error) {
	s := &servers{profile: c.Bot.Profile, url: c.Bot.RouterURL}
	if s.url != "" {
		return s, nil
	}
	if _, err := c.Profile(s.profile); err != nil {
		return nil, fmt.Errorf("[bot] profile: %w", err)
	} else if s.profile != "" && c.Profiles[s.profile] == nil { // an AI tool's name, which may stand for all backends
		return nil, fmt.Errorf("[bot] profile: define [profiles.%s], with the backends that the workspace may use", s.profile)
	}
	s.source = config.Source{Path: c.Path, Dir: c.Dir, Home: c.Home, NoProject: true, SkipKeyring: true}
	s.source.Environ = append(withoutKeys(environ), home.Variable+"="+c.Home)
	if c.Source.Path != "" || s.profile != "" {
		return s, nil
	}
	s.source.Path = filepath.Join(c.Home, serversFile)
	_, err := os.Stat(s.source.Path)
	if errors.Is(err, fs.ErrNotExist) {
		err = home.WriteFile(s.source.Path, []byte(serversHeading))
	}
	return s, err
}

func (s *servers) where() string { return s.source.Path + s.url }

// load returns the config, and the backends in it that the workspace has.
func (s *servers) load() (*config.Config, []*config.Backend, error) {
	if s.url != "" {
		return nil, nil, errors.New("the router runs elsewhere, so its servers are set in its own config")
	}
	c, err := config.Load(s.source)
	if err != nil {
		return nil, nil, err
	}
	profile, err := c.Profile(s.profile)
	if err != nil {
		return nil, nil, err
	}
	return c, slices.DeleteFunc(slices.Clone(c.Backends), func(b *config.Backend) bool { return !profile.Has(b.Name) }), nil
}

// mayHaveAsked returns a test of whether a listed tool could be of the backend that asks a question. In doubt, any could.
func (s *servers) mayHaveAsked(question string) func(tool string) bool {
	c, backends, _ := s.load()
	// The router puts the name in front of the backend's own words.
	backends = slices.DeleteFunc(backends, func(b *config.Backend) bool { return !strings.HasPrefix(question, "["+b.Name+"] ") })
	return func(tool string) bool {
		return len(backends) == 0 || slices.ContainsFunc(backends, func(b *config.Backend) bool { return mayServe(c, b, tool) })
	}
}

func mayServe(c *config.Config, backend *config.Backend, tool string) bool {
	for _, route := range c.Tools {
		if route.Backend == backend.Name && tool == catalog.RouteName(route.Name) {
			return true
		}
	}
	return catalog.MayName(backend.Prefix, tool)
}

type addArguments struct {
	Name    string   `json:"name" jsonschema:"Letters, digits, _ and -. It starts the names of the server's tools."`
	Command string   `json:"command" jsonschema:"The program alone, such as npx. No shell reads it."`
	Args    []string `json:"args,omitempty"`
}

var serverName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

func (t *turn) addServer(ctx context.Context, in addArguments) (string, error) {
	if !serverName.MatchString(in.Name) {
		return "", errors.New("a server's name is at most 40 letters, digits, _ and -")
	}
	if _, _, err := t.servers.load(); err != nil {
		return "", err
	}
	// What was approved is what runs: nothing from Slack may reach into the host's variables or keyring.
	entry := config.Entry{Binary: config.Literal(in.Command)}
	for _, arg := range in.Args {
		entry.Args = append(entry.Args, config.Literal(arg))
	}
	var profiles []string
	if t.servers.profile != "" {
		profiles = append(profiles, t.servers.profile)
	}
	add := func(e *config.Editor) error { return e.AddBackend(in.Name, entry, profiles...) }
	if err := t.servers.try(in.Name, add); err != nil {
		return "", err
	}
	if err := t.change(ctx, "add this MCP server, which runs its command on my host", "add_mcp_server", in, add); err != nil {
		return "", err
	}
	tools := t.awaitTools(ctx, in.Name, true)
	if len(tools) == 0 {
		return fmt.Sprintf("Added %s, but it has listed no tools yet. It may still be installing; on the host, `socratic-shell logs %[1]s` shows what it said.", in.Name), nil
	}
	return fmt.Sprintf("Added %s, with the tools %s.", in.Name, clip(strings.Join(tools, ", "), 4000)), nil
}

// try reports why a new backend could not work, before anybody is asked to approve it.
func (s *servers) try(name string, add func(*config.Editor) error) error {
	_, text, err := config.Preview(s.source, add)
	if err != nil {
		return err
	}
	c, err := config.LoadText(s.source, text)
	if err == nil {
		_, err = c.Backend(name).LookPath()
	}
	return err
}

type removeArguments struct {
	Name string `json:"name"`
}

func (t *turn) removeServer(ctx context.Context, in removeArguments) (string, error) {
	_, backends, err := t.servers.load()
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(backends, func(b *config.Backend) bool { return b.Name == in.Name }) {
		return "", fmt.Errorf("this workspace has no server %.80q; list_mcp_servers names them", in.Name)
	}
	remove := func(e *config.Editor) error { return e.RemoveBackend(in.Name) }
	if err := t.change(ctx, "delete this MCP server from "+filepath.Base(t.servers.source.Path), "remove_mcp_server", in, remove); err != nil {
		return "", err
	}
	t.awaitTools(ctx, in.Name, false)
	return "Removed " + in.Name + ".", nil
}

// change edits the config once the asker has approved, if they are still an admin by then.
func (t *turn) change(ctx context.Context, deed, tool string, arguments any, edit func(*config.Editor) error) error {
	var exact strings.Builder
	encoder := json.NewEncoder(&exact)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(arguments); err != nil {
		return err
	}
	if err := t.approve(ctx, deed, json.RawMessage(exact.String())); err != nil {
		return err
	}
	if err := t.permit(t.findOwn(tool)); err != nil {
		return err
	}
	return config.Edit(t.servers.source, edit)
}

// awaitTools waits until the router lists tools with a prefix, or none, and returns them.
func (t *turn) awaitTools(ctx context.Context, prefix string, some bool) []string {
	ctx, cancel := context.WithTimeout(ctx, reloadTime)
	defer cancel()
	for {
		tools := t.toolNames(ctx, func(tool string) bool { return catalog.MayName(prefix, tool) })
		if len(tools) > 0 == some {
			return tools
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return tools
		}
	}
}

// toolNames returns the router's tools that pass a test, and that the asker may use.
func (t *turn) toolNames(ctx context.Context, wanted func(string) bool) (found []string) {
	if list, err := t.router.list(ctx); err == nil {
		for _, tool := range t.usable(list.tools) {
			if wanted(tool.Name) {
				found = append(found, tool.Name)
			}
		}
	}
	return found
}

// listServers shows no command or address, since those may hold secrets.
func (t *turn) listServers(ctx context.Context, _ struct{}) (string, error) {
	limit := t.settings.Load().MaxResultSize
	if t.servers.url != "" {
		tools := t.toolNames(ctx, func(string) bool { return true })
		return clip("The router runs elsewhere. It lists these tools: "+strings.Join(tools, ", "), limit), nil
	}
	c, backends, err := t.servers.load()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, backend := range backends {
		if backend.Enabled {
			tools := t.toolNames(ctx, func(tool string) bool { return mayServe(c, backend, tool) })
			lines = append(lines, fmt.Sprintf("%s (%s) %s", backend.Name, english.Plural(len(tools), "tool", ""), strings.Join(tools, ", ")))
		}
	}
	if len(lines) == 0 {
		return "This workspace has no MCP servers.", nil
	}
	return clip(strings.Join(lines, "\n"), limit), nil
}
