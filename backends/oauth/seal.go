package oauth

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// key encrypts the secrets of one login. The keyring holds the key and not the tokens, because tokens outgrow its size
// limits, and so that a refresh is one atomic write of a file. The zero value leaves secrets as they are.
type key struct {
	id   string
	aead cipher.AEAD
}

// keyringWait is how long the keyring, which may be asking the user to unlock it, is waited for.
const keyringWait = 30 * time.Second

func askKeyring(id string, ask func(service, user string) (string, error)) (string, error) {
	var value string
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = ask(buildinfo.Name, "login:"+id)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-time.After(keyringWait):
		return "", errors.New("it did not answer")
	}
}

// newKey makes a key and puts it in the keyring.
func newKey() (key, error) {
	id := rand.Text()
	_, err := askKeyring(id, func(service, user string) (string, error) {
		return "", keyring.Set(service, user, rand.Text()+rand.Text())
	})
	if err != nil {
		return key{}, err
	}
	return readKey(id)
}

func readKey(id string) (key, error) {
	text, err := askKeyring(id, keyring.Get)
	if err != nil {
		return key{}, err
	}
	sum := sha256.Sum256([]byte(text))
	block, err := aes.NewCipher(sum[:])
	if err != nil {
		return key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return key{id, aead}, err
}

// dropKey takes a login's key out of the keyring. One that stays behind opens nothing.
func dropKey(g *grant) {
	if g != nil && g.KeyID != "" {
		_, _ = askKeyring(g.KeyID, func(service, user string) (string, error) { return "", keyring.Delete(service, user) })
	}
}

// seal puts secrets into a grant.
func (k key) seal(g *grant, s secrets) {
	g.KeyID, g.Sealed, g.Secrets = k.id, nil, s
	if k.id != "" {
		text, _ := json.Marshal(s) // strings always have a JSON form
		g.Sealed, g.Secrets = k.aead.Seal(nil, nil, text, nil), secrets{}
	}
}

// open returns the secrets of a grant that was sealed with k.
func (k key) open(g *grant) (secrets, error) {
	if k.id == "" {
		return g.Secrets, nil
	}
	var s secrets
	text, err := k.aead.Open(nil, nil, g.Sealed, nil)
	if err != nil {
		return s, err
	}
	return s, json.Unmarshal(text, &s)
}
