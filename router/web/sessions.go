package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router"
)

// credential is a token that passes, with the sessions that it has opened. No other token can reach them.
// Server.mu guards it.
type credential struct {
	profile  string
	sessions map[sessionKey]*session
}

// transport is how a session's client talks to it.
type transport int

const (
	streamable transport = iota // Streamable HTTP in the legacy era
	oldSSE
	stateless // the modern era, in which one session with no id serves all who hold the token
)

type sessionKey struct {
	transport transport
	id        string
}

// session is a router's session with what HTTP adds to it.
type session struct {
	*router.Session
	server     *Server
	credential *credential
	key        sessionKey

	stream    *outbox // what belongs to no request
	responses responses
	client    atomic.Pointer[wire.Client] // of the last modern request

	// Server.mu guards these.
	requests  int // that are being served
	idleSince time.Time
	expiry    *time.Timer
}

var (
	errNoSession = errors.New("the session has ended, or never was; send initialize again")
	errStopping  = errors.New("the server is stopping")
	errRevoked   = errors.New("the bearer token has been revoked")
	errTooMany   = errors.New("this token has too many sessions")
)

// followConfig takes the tokens and the size limit from the config in force, and ends the sessions of tokens that are
// gone or now stand for another profile. The channel is closed when it should be called again.
func (s *Server) followConfig() <-chan struct{} {
	reloaded := s.router.Reloaded()
	cfg := s.router.Config()
	s.maxBody.Store(int64(cfg.Router.MaxMessageSize))
	profiles := map[string]string{s.options.Token: s.options.Profile}
	for name, profile := range cfg.Profiles {
		if profile.Token != "" && (s.options.Profile == "" || s.options.Profile == name) {
			profiles[profile.Token] = name // should that be the server's own token too, the narrower grant holds
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.credentials
	s.credentials = map[string]*credential{}
	for token, profile := range profiles {
		c := old[token]
		if c != nil && c.profile == profile {
			delete(old, token)
		} else {
			c = &credential{profile: profile, sessions: map[sessionKey]*session{}}
		}
		s.credentials[token] = c
	}
	s.guard.SetTokens(slices.Collect(maps.Keys(profiles))...)
	for _, c := range old {
		for _, session := range c.sessions {
			go session.end()
		}
	}
	return reloaded
}

// join returns one of a token's sessions, which does not expire until leave. With open, it begins one that is missing.
func (s *Server) join(token string, key sessionKey, open bool) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.credentials[token]
	if c == nil {
		return nil, errRevoked
	}
	session := c.sessions[key]
	if session == nil {
		if !open {
			return nil, errNoSession
		}
		var err error
		if session, err = s.open(c, key); err != nil {
			return nil, err
		}
	}
	session.requests++
	return session, nil
}

func newKey(t transport) sessionKey { return sessionKey{t, rand.Text()} }

// open begins a session. s.mu is held.
func (s *Server) open(c *credential, key sessionKey) (*session, error) {
	if s.closed {
		return nil, errStopping
	}
	withID := len(c.sessions)
	if c.sessions[sessionKey{transport: stateless}] != nil {
		withID--
	}
	if key.transport != stateless && withID >= s.options.MaxSessions {
		return nil, fmt.Errorf("%w (%d); end one with DELETE, or raise --max-sessions", errTooMany, withID)
	}
	opened := &session{server: s, credential: c, key: key, stream: newStream(s.queueLimit())}
	options := router.SessionOptions{Profile: c.profile, Credential: key.transport == stateless}
	if !options.Credential {
		options.Peer = opened
	}
	var err error
	if opened.Session, err = s.router.Open(options); err != nil {
		return nil, err
	}
	opened.expiry = time.AfterFunc(s.options.SessionTimeout, opened.expire)
	c.sessions[key] = opened
	return opened, nil
}

// queueLimit is about how many bytes may wait for one response.
func (s *Server) queueLimit() int { return 2 * int(s.maxBody.Load()) }

func (s *session) leave() {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if s.requests--; s.requests == 0 {
		s.idleSince = time.Now()
	}
}

// expire ends the session if it has been idle for long enough, and else looks again when it could be.
func (s *session) expire() {
	busy := s.Busy() // with a call that no response is open for
	s.server.mu.Lock()
	if busy || s.requests > 0 {
		s.idleSince = time.Now()
	}
	left := s.server.options.SessionTimeout - time.Since(s.idleSince)
	if left > 0 && s.credential.sessions[s.key] == s {
		s.expiry.Reset(left)
		s.server.mu.Unlock()
		return
	}
	s.unlockAndEnd()
}

// end fails the session's open calls, stops its backends and ends its responses.
func (s *session) end() {
	s.server.mu.Lock()
	s.unlockAndEnd()
}

func (s *session) unlockAndEnd() {
	first := s.credential.sessions[s.key] == s
	if first {
		delete(s.credential.sessions, s.key)
		s.expiry.Stop()
	}
	s.server.mu.Unlock()
	if first {
		s.Close()
		s.responses.end()
	}
}

// Send implements wire.Peer, for what belongs to no request.
//
// A backend may ask for the roots as it starts, and take no call until it has them. A client need not open a stream
// for that, so with none open the question goes with a response that the client is waiting for.
func (s *session) Send(m *wire.Message) error {
	if m.IsRequest() && !s.stream.hasReader() && s.responses.sendOnAny(m) {
		return nil
	}
	return s.stream.Send(m)
}
