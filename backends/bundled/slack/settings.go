package slack

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/certfile"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	userToken     = "SLACK_MCP_XOXP_TOKEN"
	browserToken  = "SLACK_MCP_XOXC_TOKEN"
	browserCookie = "SLACK_MCP_XOXD_TOKEN"
)

// Settings are all that the server is told.
type Settings struct {
	Client       slackapi.Options
	AutoMarkRead bool
	Address      string // for SSE and HTTP
}

// ReadSettings reads the SLACK_ variables. A missing token is no error here: the tools are listed, and each call reports it.
func ReadSettings(getenv func(string) string) (Settings, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	host := strings.Trim(cmp.Or(get("SLACK_MCP_SERVER_HOST"), "127.0.0.1"), "[]")
	settings := Settings{Client: credentials(get), Address: net.JoinHostPort(host, cmp.Or(get("SLACK_MCP_SERVER_PORT"), "3001"))}
	settings.Client.URL = get(slackapi.URLVariable)
	settings.Client.UserCache = func(team string) (string, error) {
		if path := get("SLACK_MCP_USERS_CACHE"); path != "" {
			return path, nil
		}
		dir, err := home.Dir()
		return filepath.Join(dir, "slack", "users-"+url.QueryEscape(team)+".json"), err
	}
	var err error
	if settings.AutoMarkRead, err = isOn(get, "SLACK_MCP_AUTO_MARK_READ"); err != nil {
		return Settings{}, err
	}
	transport := slackapi.NewTransport()
	if err := setProxy(transport, get("SLACK_MCP_PROXY")); err != nil {
		return Settings{}, err
	}
	if transport.TLSClientConfig, err = tlsConfig(get); err != nil {
		return Settings{}, err
	}
	settings.Client.Transport = transport
	return settings, nil
}

func credentials(get func(string) string) slackapi.Options {
	switch user, browser, cookie := get(userToken), get(browserToken), get(browserCookie); {
	case user != "":
		return slackapi.Options{Token: user, Variable: userToken}
	case browser != "" && cookie != "":
		return slackapi.Options{Token: browser, Cookie: cookie, Variable: browserToken}
	case browser != "":
		return slackapi.Options{Variable: browserCookie + " (the d cookie that goes with " + browserToken + ")"}
	}
	return slackapi.Options{Variable: userToken + " (or " + browserToken + " with " + browserCookie + ")"}
}

func isOn(get func(string) string, name string) (bool, error) {
	switch strings.ToLower(get(name)) {
	case "1", "true", "yes", "on":
		return true, nil
	case "", "0", "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%s is %.40q; set it to true or false", name, get(name))
}

func setProxy(transport *http.Transport, address string) error {
	if address == "" {
		return nil
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		// The value is not shown, since it may hold a password.
		return errors.New("SLACK_MCP_PROXY is not a proxy's address; give one such as http://proxy.example.com:8080 or socks5://127.0.0.1:1080")
	}
	transport.Proxy = http.ProxyURL(proxy)
	return nil
}

func tlsConfig(get func(string) string) (*tls.Config, error) {
	insecure, err := isOn(get, "SLACK_MCP_SERVER_CA_INSECURE")
	path := get("SLACK_MCP_SERVER_CA")
	switch {
	case err != nil:
		return nil, err
	case insecure && path != "":
		return nil, errors.New("SLACK_MCP_SERVER_CA_INSECURE would make SLACK_MCP_SERVER_CA count for nothing; unset one of them")
	case insecure:
		slog.Warn("SLACK_MCP_SERVER_CA_INSECURE is on: anybody on the network path can read the Slack token")
	}
	config := &tls.Config{InsecureSkipVerify: insecure}
	if path != "" {
		if config.RootCAs, err = certfile.Pool(path); err != nil {
			return nil, fmt.Errorf("SLACK_MCP_SERVER_CA: %w", err)
		}
	}
	return config, nil
}
