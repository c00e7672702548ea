package bot

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// transport returns a function that gives a new way to the router: at its URL, or by starting it.
func (b *bot) transport() (func() mcp.Transport, error) {
	if address := b.Config.Bot.RouterURL; address != "" {
		return remoteTransport(address, Getenv(b.Environ, config.TokenVariable))
	}
	if b.Router == "" {
		return nil, fmt.Errorf("%s is neither beside this program nor on PATH; install it, or set router_url in [bot]", buildinfo.Name)
	}
	// The bot needs every tool's annotations, and does its own searching.
	args := []string{"serve", "--config", b.servers.source.Path, "--no-project", "--tool-mode", "all"}
	if b.servers.profile != "" {
		args = append(args, "--profile", b.servers.profile)
	}
	return func() mcp.Transport {
		cmd := exec.Command(b.Router, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = b.Config.Dir, b.servers.source.Environ, os.Stderr
		return &mcp.CommandTransport{Command: cmd, MaxLineLength: -1} // the router has its own limit
	}, nil
}

func remoteTransport(address, token string) (func() mcp.Transport, error) {
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("router_url in [bot] is not an address like http://127.0.0.1:8080/mcp")
	}
	if token == "" {
		return nil, fmt.Errorf("router_url in [bot] needs that router's token in %s", config.TokenVariable)
	}
	client := &http.Client{
		Transport:     &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the token would go along
	}
	return func() mcp.Transport {
		return &mcp.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: -1}
	}, nil
}
