package slackapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/slack-go/slack"

	"github.com/socratic-shell/socratic-shell/internal/secret"
)

const (
	// Patience is how long a request waits out rate limits, unless [WithPatience] says otherwise.
	Patience = 20 * time.Second

	maxReply   = 64 << 20
	maxRepeats = 2
)

type patienceKey struct{}

// WithPatience makes all requests under ctx share one allowance, which starts now: a wait that would outlast it fails at once.
func WithPatience(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, time.Now().Add(d))
}

func patience(ctx context.Context) time.Time {
	if until, ok := ctx.Value(patienceKey{}).(time.Time); ok {
		return until
	}
	return time.Now().Add(Patience)
}

// Do makes the client an HTTP client for slack-go. A reply that is not "ok" comes back as an [Error].
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	body, err := c.exchange(request)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(body)), Request: request}, nil
}

// exchange sends a request until it is answered or must not be sent again.
func (c *Client) exchange(request *http.Request) ([]byte, error) {
	if err := c.Ready(); err != nil {
		return nil, err
	}
	ctx, method := request.Context(), path.Base(request.URL.Path)
	until := patience(ctx)
	pauses := backoff.WithMaxRetries(backoff.NewExponentialBackOff(backoff.WithInitialInterval(200*time.Millisecond)), maxRepeats)
	for {
		if err := c.admit(ctx, method, until); err != nil {
			return nil, err
		}
		body, failure := c.attempt(request)
		if failure != nil && failure.Code == RateLimited {
			c.hold(method, failure.retryAfter) // before the slot is free, so that no waiting request slips past
		}
		<-c.slots
		if failure == nil {
			return body, nil
		}
		if failure.Code == RateLimited {
			continue
		}
		failure.method = method
		failure.maybeDone = failure.maybeDone && !repeatable(method)
		pause := pauses.NextBackOff()
		if !failure.passing || failure.maybeDone || pause == backoff.Stop || time.Until(until) < pause || sleep(ctx, pause) != nil {
			failure.cure = c.cureFor(failure)
			return nil, failure
		}
	}
}

// repeatable reports whether calling a method twice does no more than calling it once.
func repeatable(method string) bool {
	switch path.Ext(method) {
	case ".test", ".info", ".list", ".history", ".replies", ".members", ".conversations", ".messages", ".counts", ".lookupByEmail",
		".getPermalink", ".mark", ".update", ".rename", ".setStatus", ".setSuggestedPrompts":
		return true
	}
	return method == "conversations.open" || method == "apps.connections.open"
}

// admit takes a slot once the method is not held.
func (c *Client) admit(ctx context.Context, method string, until time.Time) error {
	for {
		if wait := c.held(method); wait > 0 {
			if wait > time.Until(until) {
				return rateLimitError(method, wait)
			}
			if err := sleep(ctx, wait); err != nil {
				return err
			}
		}
		select {
		case c.slots <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.held(method) <= 0 {
			return nil
		}
		<-c.slots
	}
}

func (c *Client) held(method string) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Until(c.holds[method])
}

func (c *Client) hold(method string, wait time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until := time.Now().Add(wait); until.After(c.holds[method]) {
		c.holds[method] = until
	}
}

func (c *Client) attempt(original *http.Request) ([]byte, *Error) {
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request := original.Clone(httptrace.WithClientTrace(original.Context(), trace))
	if original.GetBody != nil {
		request.Body, _ = original.GetBody() // a body in memory, which cannot fail
	}
	if c.Browser() {
		request.Header.Set("Cookie", "d="+c.options.Cookie)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, &Error{Code: noAnswer, cause: errors.Unwrap(err), passing: true, maybeDone: connected.Load()}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &Error{Code: notSlack, cause: fmt.Errorf("it is over %d MiB", maxReply>>20), maybeDone: true}
	} else if err != nil {
		return nil, &Error{Code: noAnswer, cause: err, passing: true, maybeDone: true}
	}
	return body, c.judge(response, body)
}

// judge returns what is wrong with a reply, if anything.
func (c *Client) judge(response *http.Response, body []byte) *Error {
	var reply struct {
		OK       bool                   `json:"ok"`
		Error    string                 `json:"error"`
		Needed   string                 `json:"needed"`
		Metadata slack.ResponseMetadata `json:"response_metadata"`
	}
	_ = Decode(body, &reply) // what is not JSON is not ok
	// A gateway may quote the request that it refuses.
	var hidden secret.List
	hidden.Add(c.options.Token)
	hidden.Add(c.options.Cookie)
	reply.Error = hidden.Mask(reply.Error)
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests, reply.Error == RateLimited, reply.Error == "rate_limited":
		seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
		return &Error{Code: RateLimited, retryAfter: time.Duration(max(seconds, 1)) * time.Second}
	case status >= http.StatusInternalServerError:
		return &Error{Code: cmp.Or(reply.Error, fmt.Sprintf("HTTP %d", status)), passing: true, maybeDone: true}
	case status == http.StatusOK && reply.OK:
		return nil
	case reply.Error == "":
		return &Error{Code: notSlack, cause: fmt.Errorf("HTTP %d", status), maybeDone: status == http.StatusOK}
	}
	failure := &Error{Code: reply.Error, needed: reply.Needed}
	if details := reply.Metadata.Messages; len(details) > 0 {
		failure.cause = errors.New(hidden.Mask(strings.Join(details, "; ")))
	}
	switch reply.Error {
	case "fatal_error", "internal_error", "service_unavailable", "request_timeout":
		failure.passing, failure.maybeDone = true, true
	}
	return failure
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
