// Package remote connects to MCP servers over HTTP.
package remote

import (
	"errors"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Dial returns a pipe to the server at def.URL, without touching the network. Logins are kept in the folder home.
// A message over limit bytes is rejected.
func Dial(def *config.Backend, home string, limit int, to wire.Listener) (wire.Pipe, error) {
	return nil, errors.ErrUnsupported
}
