package shared

import (
	"crypto/sha256"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/socket"
)

// Hello says which backend a session wants. It is complete: the broker's own environment and directory count for nothing.
type Hello struct {
	Build          string
	PID            int    // the session's process
	Approved       string // the file of its approved tools, if it has pinned the backend
	Backend        *config.Backend
	MaxMessageSize int
	Pipes          bool            // see Welcome; a router with many sessions does without, since each user has a budget for pipes
	Eras           json.RawMessage // what earlier runs found out about how to open it: a backends.Eras
}

// NewHello asks for an entry's process, whose binary is program. It leaves out what each session applies for itself,
// so that entries which differ only in that still share a process.
func NewHello(entry *config.Backend, program string, maxMessageSize int) Hello {
	def := entry.WithoutSessionRules()
	def.Binary = program
	def.Timeout = 365 * 24 * time.Hour // the session cancels a call that outlasts its own
	return Hello{Build: buildinfo.ID(), PID: os.Getpid(), Backend: &def, MaxMessageSize: maxMessageSize}
}

// Key is equal for two Hellos that one process may serve.
// Ordinary variables are left out: AI tools differ in which of them they pass on, and the first session's are as good as any.
func (h *Hello) Key() [sha256.Size]byte {
	def := *h.Backend
	def.Secrets = nil
	def.Environ = slices.DeleteFunc(slices.Clone(def.Environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return config.IsOrdinary(name)
	})
	return sha256.Sum256(Hello{Backend: &def, MaxMessageSize: h.MaxMessageSize}.line())
}

// Address returns the path of the broker's socket. It has the build in its name, so an upgrade starts a broker of its own.
func Address(home string) (string, error) {
	dir, err := socket.Dir(home)
	return filepath.Join(dir, "broker-"+buildinfo.ID()), err
}

func (h Hello) line() []byte {
	line, _ := json.Marshal(h) // it is plain data
	return append(line, '\n')
}
