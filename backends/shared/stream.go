package shared

import (
	"errors"
	"io"
)

// welcome is the byte by which the broker takes a connection. One that is leaving closes it instead.
const welcome = '\n'

// Stream carries MCP between a session and the broker. Both halves may be one connection.
type Stream struct {
	In  io.ReadCloser
	Out io.WriteCloser
}

// Close ends the stream.
func (s Stream) Close() error { return errors.Join(s.Out.Close(), s.In.Close()) }
