package slackapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	json "github.com/go-json-experiment/json/v1"
	"github.com/slack-go/slack"
	"golang.org/x/sync/singleflight"
)

// URLVariable names another Web API root, such as GovSlack's.
const URLVariable = "SLACK_API_URL"

// Parallel is how many requests a client has in flight.
const Parallel = 8

const requestTimeout = 20 * time.Second

// Options say where a client connects, and as whom.
type Options struct {
	Token    string
	Variable string // where the user sets Token; errors name it
	Cookie   string // a browser token's d cookie, percent-encoded or not
	URL      string // the Web API root; empty means Slack's own

	Transport http.RoundTripper // nil means [NewTransport]

	// UserCache gives the file that keeps a workspace's people between runs. If it is nil they are kept in memory only.
	UserCache func(team string) (string, error)
}

// A Client calls the Web API with one token. It is safe for concurrent use.
type Client struct {
	options Options
	http    *http.Client
	api     *slack.Client
	slots   chan struct{} // holds one value for each request in flight
	lookups singleflight.Group

	life       context.Context // of work in the background; ends at Close
	end        context.CancelFunc
	background sync.WaitGroup
	preload    sync.Once

	mu       sync.Mutex
	holds    map[string]time.Time // by method: no request before this time
	self     *Identity
	people   people
	channels channels
}

// New returns a client, and makes no request. A blank token is reported by each call.
func New(options Options) *Client {
	options.Token = strings.TrimSpace(options.Token)
	options.Cookie = encodeCookie(options.Cookie)
	options.URL = strings.TrimRight(cmp.Or(strings.TrimSpace(options.URL), slack.APIURL), "/") + "/"
	if options.Transport == nil {
		options.Transport = NewTransport()
	}
	c := &Client{
		options: options,
		http: &http.Client{
			Transport: options.Transport,
			Timeout:   requestTimeout,
			// A redirect would carry the token in the form to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		slots:    make(chan struct{}, Parallel),
		holds:    map[string]time.Time{},
		people:   people{byID: map[string]User{}, unknown: map[string]error{}},
		channels: channels{byID: map[string]Conversation{}},
	}
	c.life, c.end = context.WithCancel(context.Background())
	c.api = slack.New(options.Token, slack.OptionAPIURL(options.URL), slack.OptionHTTPClient(c))
	return c
}

// NewTransport returns the transport that a client has by default, for a caller to adjust.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = Parallel
	// A post on a connection that the other end has just dropped cannot be repeated, so idle ones are let go early.
	transport.IdleConnTimeout = 20 * time.Second
	return transport
}

// Close ends the work in the background and saves the people that were looked up.
func (c *Client) Close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.background.Wait()
	c.SaveUsers()
	c.http.CloseIdleConnections()
}

// Browser reports whether the token is a browser session's.
func (c *Client) Browser() bool { return c.options.Cookie != "" }

// Ready returns the error that every call would give for want of a token, if any.
func (c *Client) Ready() error {
	if c.options.Token == "" {
		return fmt.Errorf("no Slack token: set %s in this server's environment and start it again; docs/slack.md has the steps to a token", c.options.Variable)
	}
	return nil
}

// Identity is whom a token stands for.
type Identity = slack.AuthTestResponse

// Self returns whom the token stands for. Slack is asked once.
func (c *Client) Self(ctx context.Context) (Identity, error) {
	return shared(ctx, c, "self", func(ctx context.Context) (Identity, error) {
		c.mu.Lock()
		self := c.self
		c.mu.Unlock()
		if self != nil {
			return *self, nil
		}
		self, err := c.api.AuthTestContext(ctx)
		if err != nil {
			return Identity{}, err
		}
		c.loadUsers(self.TeamID)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.self = self
		return *self, nil
	})
}

// Call posts args as a form to any method, and decodes the answer into reply, which may be nil.
func (c *Client) Call(ctx context.Context, method string, args url.Values, reply any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.options.URL+method, strings.NewReader(args.Encode()))
	if err != nil {
		return fmt.Errorf("%s is not an address such as %s", URLVariable, slack.APIURL)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+c.options.Token)
	body, err := c.exchange(request)
	if err != nil || reply == nil {
		return err
	}
	return Decode(body, reply)
}

// Decode is json.Unmarshal, except that a member of an unexpected type is left out instead of failing the rest. Only it can read a
// [Message], whose nested blocks it takes in one pass.
func Decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); odd {
		return nil
	}
	return err
}

// shared runs work once for all who ask by the same key at the same time. One of them giving up does not fail the others.
func shared[T any](ctx context.Context, c *Client, key string, work func(context.Context) (T, error)) (T, error) {
	done := c.lookups.DoChan(key, func() (any, error) {
		return work(context.WithValue(c.life, patienceKey{}, patience(ctx)))
	})
	select {
	case result := <-done:
		return result.Val.(T), result.Err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// encodeCookie percent-encodes a cookie exactly once, however it was pasted.
func encodeCookie(cookie string) string {
	cookie = strings.TrimPrefix(strings.Trim(cookie, " \t\r\n;"), "d=")
	for {
		plain, err := url.PathUnescape(cookie) // unlike QueryUnescape, it leaves + alone
		if err != nil || plain == cookie {
			return url.QueryEscape(cookie)
		}
		cookie = plain
	}
}
