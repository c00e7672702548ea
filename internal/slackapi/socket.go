package slackapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/coder/websocket"
)

const (
	socketTimeout = 20 * time.Second // for connecting, for a write, and for the answer to a ping
	maxEnvelope   = 16 << 20
)

// An Envelope is what Socket Mode delivers: an event, or something that a person did to a button or a form.
type Envelope struct {
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
}

// Listen receives an app's envelopes by Socket Mode until ctx ends, connecting again whenever it must. The client's token must be
// the app's (xapp-…). Each envelope is acknowledged and then passed to handle, which must not block. Listen fails only if Slack refuses the token.
func (c *Client) Listen(ctx context.Context, log *slog.Logger, handle func(Envelope)) error {
	pauses := backoff.NewExponentialBackOff(
		backoff.WithInitialInterval(100*time.Millisecond), backoff.WithMaxInterval(30*time.Second), backoff.WithMaxElapsedTime(0))
	for {
		began := time.Now()
		err := c.connection(ctx, log, handle)
		switch {
		case ctx.Err() != nil:
			return nil
		case DeadToken(err), Code(err) == "not_allowed_token_type", Code(err) == MissingScope, Code(err) == "forbidden_team":
			return err
		case err != nil:
			log.Warn("no connection to Slack; trying again", "cause", err)
		}
		if time.Since(began) > socketTimeout {
			pauses.Reset()
		}
		if sleep(ctx, pauses.NextBackOff()) != nil {
			return nil
		}
	}
}

// connection serves one connection. It returns nil if Slack asked for a new one.
func (c *Client) connection(ctx context.Context, log *slog.Logger, handle func(Envelope)) error {
	socket, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxEnvelope)
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	go func() { // a connection that dies silently would leave the read below waiting for ever
		for sleep(ctx, socketTimeout) == nil && inTime(ctx, socket.Ping) == nil {
			continue
		}
		hangUp()
	}()
	for {
		_, data, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		var frame struct {
			Envelope
			ID          string `json:"envelope_id"`
			Reason      string `json:"reason"`
			Connections int    `json:"num_connections"`
		}
		if err := Decode(data, &frame); err != nil {
			log.Warn("Slack sent something that is not JSON", "cause", err)
			continue
		}
		switch {
		case frame.ID != "":
			ack, _ := json.Marshal(map[string]string{"envelope_id": frame.ID})
			err := inTime(ctx, func(ctx context.Context) error { return socket.Write(ctx, websocket.MessageText, ack) })
			handle(frame.Envelope)
			if err != nil {
				return err
			}
		case frame.Type == "disconnect" && frame.Reason == "link_disabled":
			return errors.New("no events will come until Socket Mode is turned on again in the Slack app's settings")
		case frame.Type == "disconnect":
			return nil
		case frame.Type == "hello" && frame.Connections > 1:
			log.Warn("this app has other connections, and Slack shares its events out among them; stop any other copy that uses this "+c.options.Variable,
				"num_connections", frame.Connections)
		case frame.Type == "hello":
			log.Info("connected to Slack")
		}
	}
}

func (c *Client) dial(ctx context.Context) (socket *websocket.Conn, err error) {
	var opened struct{ URL string }
	if err := c.Call(ctx, "apps.connections.open", nil, &opened); err != nil {
		return nil, err
	}
	err = inTime(ctx, func(ctx context.Context) error {
		//nolint:bodyclose // Dial owns the body
		socket, _, err = websocket.Dial(ctx, opened.URL, &websocket.DialOptions{HTTPClient: &http.Client{Transport: c.options.Transport}})
		return err
	})
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address holds a ticket
	}
	return socket, err
}

func inTime(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, socketTimeout)
	defer cancel()
	return do(ctx)
}
