package providers

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// retries is how often an SDK repeats a request that met a rate limit, a server's error or no connection.
const retries = 3

// noKey is sent to a server that needs none.
const noKey = "no-key"

// Settings chooses a model.
type Settings struct {
	Provider       string // "" for the one whose variable is set
	Model          string // "" for the provider's default
	MaxReplyTokens int
	Getenv         func(string) string
}

// Choice is a model that is ready to use.
type Choice struct {
	model.Model
	Provider string
	Name     string
	MaxTools int // the most that one request may list
}

// New returns the model that s describes. It sends no request.
func New(s Settings) (Choice, error) {
	env := func(name string) string { return strings.TrimSpace(s.Getenv(name)) }
	provider := s.Provider
	switch {
	case provider != "":
	case env("ANTHROPIC_API_KEY") != "":
		provider = "anthropic"
	case env("OPENAI_API_KEY") != "":
		provider = "openai"
	case env("OLLAMA_HOST") != "":
		provider = "ollama"
	case env("OPENAI_BASE_URL") != "":
		provider = "openai"
	default:
		return Choice{}, errors.New("no model is set up; set ANTHROPIC_API_KEY, OPENAI_API_KEY or OLLAMA_HOST")
	}
	choice := Choice{Provider: provider, MaxTools: 128}
	at := endpoint{maxTokens: int64(s.MaxReplyTokens)}
	var err error
	switch provider {
	case "anthropic":
		at.model = cmp.Or(s.Model, "claude-sonnet-5-6")
		err = at.locate(env, "ANTHROPIC", "https://api.anthropic.com/")
		// No limit is documented. Past this many, the list crowds out the conversation.
		choice.Model, choice.MaxTools = newAnthropic(at), 256
	case "openai", "openai-responses":
		at.model = cmp.Or(s.Model, "gpt-6.2-sol")
		err = at.locate(env, "OPENAI", "https://api.openai.com/v1/")
		if provider == "openai-responses" || at.isOpenAI() {
			choice.Model = newResponses(at)
		} else {
			choice.Model = newCompletions(at, false)
		}
	case "ollama":
		at.model, at.key = cmp.Or(s.Model, "llama3.2"), noKey
		at.url, err = ollamaURL(env("OLLAMA_HOST"))
		choice.Model = newCompletions(at, true)
	default:
		err = fmt.Errorf(`[bot] provider is %q; use "anthropic", "openai", "openai-responses" or "ollama"`, provider)
	}
	choice.Name = at.model
	return choice, err
}

// endpoint is a model at a server.
type endpoint struct {
	url, key, model string
	maxTokens       int64
}

func (e endpoint) isOpenAI() bool { return strings.HasPrefix(e.url, "https://api.openai.com/") }

// locate reads the vendor's address and key. Only the vendor's own server is sure to need a key.
func (e *endpoint) locate(env func(string) string, vendor, official string) error {
	e.url, e.key = env(vendor+"_BASE_URL"), env(vendor+"_API_KEY")
	if e.url == "" && e.key == "" {
		return fmt.Errorf("%s_API_KEY is not set; set it, or choose another provider in [bot]", vendor)
	}
	e.url, e.key = cmp.Or(e.url, official), cmp.Or(e.key, noKey)
	if u, err := url.Parse(e.url); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("%s_BASE_URL is not an address like %s", vendor, official)
	}
	return nil
}

// ollamaURL reads OLLAMA_HOST, where the scheme and the port may be left out.
func ollamaURL(host string) (string, error) {
	bare := !strings.Contains(host, "://")
	if bare {
		host = "http://" + host
	}
	u, err := url.Parse(host)
	if err != nil {
		return "", errors.New("OLLAMA_HOST is not an address like 127.0.0.1:11434")
	}
	if bare {
		u.Host = net.JoinHostPort(cmp.Or(u.Hostname(), "127.0.0.1"), cmp.Or(u.Port(), "11434"))
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1") + "/v1/"
	return u.String(), nil
}

// refusal describes an HTTP error. It may be shown in Slack, so it never holds the key, which servers quote.
func (e endpoint) refusal(status int, message string) error {
	switch status {
	case http.StatusUnauthorized:
		message = "whoever runs the bot should check its API key"
	case http.StatusNotFound:
		message += fmt.Sprintf(" (is the model %q, and the server's address, right?)", e.model)
	}
	return fmt.Errorf("the model's server answered %d %s: %s", status, http.StatusText(status), strings.ReplaceAll(message, e.key, "***"))
}

// broken describes a request that ended without a whole reply and without an HTTP error.
func (e endpoint) broken(response *http.Response, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address may hold credentials
	}
	if response == nil {
		return fmt.Errorf("the model's server cannot be reached: %w", err)
	}
	if err == nil {
		return model.ErrInterrupted
	}
	return fmt.Errorf("%w: %s", model.ErrInterrupted, strings.ReplaceAll(err.Error(), e.key, "***"))
}

// isWhole reports whether a server answered a request for a stream with the whole reply, as some gateways do.
func isWhole(response *http.Response) bool {
	return response != nil && response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "application/json")
}
