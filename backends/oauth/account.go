package oauth

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Account is the login of one remote backend, whether or not there has been one. It is safe for concurrent use.
type Account struct {
	def    *config.Backend
	url    *url.URL
	path   string       // of its record
	client *http.Client // adds no token

	refreshing singleflight.Group

	mu   sync.Mutex
	file fs.FileInfo // of the record that last was read from; nil if there was none
	last state
}

// state is a record with its secrets opened.
type state struct {
	record
	secrets secrets
	key     key
}

// Open returns the account of a remote backend, with logins kept in the folder home. It reads nothing of the login yet.
func Open(def *config.Backend, home string) (*Account, error) {
	if def.URL == "" {
		return nil, fmt.Errorf("backend %q has no url, and only a remote backend has a login", def.Name)
	}
	address, err := mcphttp.ParseURL(def.URL)
	if err != nil {
		return nil, err
	}
	client, err := mcphttp.NewClient(address, def.CAFile)
	if err != nil {
		return nil, err
	}
	return &Account{def: def, url: address, path: recordPath(home, def.Name, address), client: client}, nil
}

// NeedsLogin reports whether a backend's server last answered by asking for a login, with none made since.
// It reads one small file, and neither the network nor the keyring.
func NeedsLogin(def *config.Backend, home string) bool {
	address, err := mcphttp.ParseURL(def.URL)
	if err != nil || hasOwnCredentials(def, address) {
		return false
	}
	r, _ := readRecord(recordPath(home, def.Name, address)) // a call says what is wrong with the file
	return r.Refused
}

// hasOwnCredentials reports whether the config fills the Authorization header itself.
func hasOwnCredentials(def *config.Backend, address *url.URL) bool {
	for name := range def.Headers {
		if strings.EqualFold(name, "Authorization") {
			return true
		}
	}
	return address.User != nil
}

// needsUser returns the error for a request that can only succeed once the user has acted.
func needsUser(format string, args ...any) error {
	return wire.Mark(fmt.Errorf(format, args...), wire.ErrNeedsUser, wire.ErrNotSent)
}

func (a *Account) loginCommand() string { return buildinfo.Name + " login " + a.def.Name }

// current returns the state as it is on disk. That costs a stat, and lets a login or logout elsewhere count at once.
func (a *Account) current() (state, error) {
	file, _ := os.Stat(a.path) // reading it tells why it cannot be seen, if it has been
	a.mu.Lock()
	defer a.mu.Unlock()
	if file == nil && a.file == nil ||
		file != nil && a.file != nil && os.SameFile(file, a.file) && file.ModTime().Equal(a.file.ModTime()) && file.Size() == a.file.Size() {
		return a.last, nil
	}
	s, err := a.read(a.last.key)
	if err == nil {
		a.file, a.last = file, s
	}
	return s, err
}

// read reads the state. It asks the keyring only if the record is not sealed with known.
func (a *Account) read(known key) (s state, err error) {
	if s.record, err = readRecord(a.path); err != nil {
		return s, needsUser("%w", err)
	}
	if s.Grant == nil {
		return s, nil
	}
	if id := s.Grant.KeyID; id == known.id {
		s.key = known
	} else if id != "" {
		s.key, err = readKey(id)
	}
	if err == nil {
		s.secrets, err = s.key.open(s.Grant)
	}
	if err != nil {
		return s, needsUser("its login cannot be opened with the OS keyring (%w); unlock that, or run `%s --no-keyring`", err, a.loginCommand())
	}
	return s, nil
}

// locked runs work while no other process can change the record.
func (a *Account) locked(ctx context.Context, work func() error) error {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	unlock, err := home.Lock(ctx, strings.TrimSuffix(a.path, ".json")+".lock")
	if err != nil {
		return fmt.Errorf("locking the login against other processes: %w", err)
	}
	defer unlock()
	return work()
}

// edit changes the record as it is on disk, leaving its secrets sealed.
func (a *Account) edit(ctx context.Context, change func(*record)) error {
	return a.locked(ctx, func() error {
		r, err := readRecord(a.path)
		if err != nil {
			return err
		}
		change(&r)
		return a.write(r)
	})
}

func (a *Account) write(r record) error {
	r.Backend = a.def.Name
	return writeRecord(a.path, r)
}
