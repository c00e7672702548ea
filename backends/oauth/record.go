package oauth

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// version is that of the format below. A release reads every earlier one, and leaves a later one alone.
const version = 1

// record is the file of one backend's login.
type record struct {
	Version int    `json:"version"`
	Backend string `json:"backend"` // only for people who look into the folder

	// Refused says that the server's last word was to ask for a login, and Challenge is what it last asked for.
	Refused   bool      `json:"refused,omitzero"`
	Challenge challenge `json:"challenge,omitzero"`

	Grant *grant `json:"grant,omitzero"` // nil before a login
}

// challenge is what a WWW-Authenticate header asks for.
type challenge struct {
	Metadata string   `json:"resource_metadata,omitzero"`
	Scopes   []string `json:"scopes,omitzero"`
}

// grant is what a login has given, and what it takes to refresh that.
type grant struct {
	Issuer        string    `json:"issuer"`
	Resource      string    `json:"resource"`
	Scopes        []string  `json:"scopes,omitzero"`
	ClientID      string    `json:"client_id"`
	AuthMethod    string    `json:"token_endpoint_auth_method"`
	TokenURL      string    `json:"token_endpoint"`
	RevocationURL string    `json:"revocation_endpoint,omitzero"`
	RefreshAt     time.Time `json:"refresh_at,omitzero"` // a little before the access token expires; zero if that is unknown

	// With a KeyID, Sealed holds the secrets, encrypted with that key of the OS keyring. Without, Secrets does.
	KeyID   string  `json:"key_id,omitzero"`
	Sealed  []byte  `json:"sealed,omitzero"`
	Secrets secrets `json:"secrets,omitzero"`
}

type secrets struct {
	AccessToken  string `json:"access_token,omitzero"`
	RefreshToken string `json:"refresh_token,omitzero"`
	ClientSecret string `json:"client_secret,omitzero"` // from registration; one from the config is not copied
}

// resourceOf returns a server's address without the parts that may hold a credential and name no other server.
func resourceOf(address *url.URL) string { return mcphttp.Origin(address) + address.EscapedPath() }

// recordPath returns the file of a backend's login. With the address in its name, a token never goes to another server;
// with the backend's name, two entries for one server can be two accounts.
func recordPath(dir, backend string, address *url.URL) string {
	sum := sha256.Sum256([]byte(backend + "\x00" + resourceOf(address)))
	return filepath.Join(dir, "logins", hex.EncodeToString(sum[:12])+".json")
}

// readRecord returns an empty record for a file that is missing or damaged: a login mends either.
func readRecord(path string) (record, error) {
	text, err := textfile.Read(path, 1<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	var r record
	err = json.Unmarshal(text, &r)
	switch {
	case r.Version > version:
		return record{}, fmt.Errorf("the login in %s is from a later release; upgrade this one, or delete the file", path)
	case err != nil:
		return record{}, nil
	}
	return r, nil
}

func writeRecord(path string, r record) error {
	r.Version = version
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	// A file that is replaced keeps its mode, which a restored backup may have widened.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return home.WriteFile(path, append(text, '\n'))
}
