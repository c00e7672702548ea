package slack

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/httpguard"
)

// ServeHTTP serves Streamable HTTP at /mcp, or with sse the older HTTP+SSE at /sse, until ctx ends.
// Callers need the key in SLACK_MCP_SSE_API_KEY, or if that is unset one that is made and kept in the home folder.
func ServeHTTP(ctx context.Context, server *mcp.Server, listener net.Listener, sse bool) error {
	key, source, err := httpguard.Token("SLACK_MCP_SSE_API_KEY", "slack/api-key")
	if err != nil {
		return err
	}
	guard, err := httpguard.New(listener.Addr(), httpguard.Options{MaxBody: mcp.DefaultMaxRequestBodyBytes})
	if err != nil {
		return err
	}
	guard.SetTokens(key)

	// The guard checks the Host. Without sessions, one handler serves every revision of the protocol.
	only := func(*http.Request) *mcp.Server { return server }
	path, handler := "/mcp", http.Handler(mcp.NewStreamableHTTPHandler(only,
		&mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true, DisableLocalhostProtection: true}))
	if sse {
		path, handler = "/sse", mcp.NewSSEHandler(only, &mcp.SSEOptions{DisableLocalhostProtection: true})
	}
	mux := http.NewServeMux()
	mux.Handle(path, handler)
	slog.Info("serving Slack", "url", "http://"+listener.Addr().String()+path, "key_from", source)
	return httpguard.Serve(ctx, listener, guard.Wrap(mux), 5*time.Second)
}
