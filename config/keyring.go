package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// ErrKeyringSkipped is the Err of a backend that needs a ${secret:NAME}, in a load with Source.SkipKeyring.
var ErrKeyringSkipped = errors.New("the keyring was not read")

const (
	keyringService = buildinfo.Name

	// A keyring may be asking the user to unlock it. Load soon goes on without it, and leaves the waiting to Watch.
	keyringWait     = 3 * time.Second
	keyringPatience = 2 * time.Minute

	// keyringStamp is a file in the home folder that changes with the keyring, which cannot be watched itself.
	keyringStamp = "secrets.changed"
)

// keyringReader holds what one load has learnt of the keyring.
type keyringReader struct {
	wait   time.Duration
	stop   <-chan struct{}
	values map[string]string
	broken error // it is not asked again after this
}

func isMissingSecret(err error) bool { return errors.Is(err, keyring.ErrNotFound) }

func (l *loader) readSecret(name string) (string, error) {
	k := &l.keyring
	if l.source.SkipKeyring {
		return "", ErrKeyringSkipped
	}
	if value, ok := k.values[name]; ok || k.broken != nil {
		return value, k.broken
	}
	if k.values == nil {
		k.values = map[string]string{}
		l.note(filepath.Join(l.source.Home, keyringStamp)) // only so that Watch looks at it
	}
	type answer struct {
		value string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := keyring.Get(keyringService, name)
		answered <- answer{value, err}
	}()
	select {
	case a := <-answered:
		if isMissingSecret(a.err) {
			return "", fmt.Errorf("%s: %w; run `%s secret set %[1]s`", name, a.err, buildinfo.Name)
		}
		if a.err == nil {
			k.values[name] = a.value
			return a.value, nil
		}
		k.broken = noKeyring(a.err)
	case <-time.After(k.wait):
		k.broken = errors.New("the OS keyring has not answered; unlock it")
		l.config.Source.keyringLate = true
	case <-k.stop:
		k.broken = context.Canceled
	}
	return "", k.broken
}

func noKeyring(cause error) error {
	return fmt.Errorf("the OS keyring cannot be used (%w); where there is none, keep the secret in a variable or an env_file", cause)
}

// SetSecret stores the value of ${secret:name} in the OS keyring. Running sessions that use it load their config again.
func SetSecret(source Source, name, value string) error {
	if ref, rest, ok := cutReference("secret:" + name + "}"); !ok || !ref.keyring || ref.hasDefault || rest != "" {
		return errors.New("a secret's name may hold letters, digits and _ - . / only")
	}
	if strings.TrimSpace(value) == "" {
		return errors.New("the secret is empty; nothing was stored")
	}
	if strings.Contains(value, "\x00") { // no variable or header can hold one, and GNOME's keyring would give back nothing
		return errors.New("the secret holds a NUL byte, so nothing was stored; give it as UTF-8 text")
	}
	switch err := keyring.Set(keyringService, name, value); {
	case errors.Is(err, keyring.ErrSetDataTooBig):
		return errors.New("the secret is too long for the OS keyring; keep it in an env_file")
	case err != nil:
		return noKeyring(err)
	}
	return stampKeyring(source)
}

// RemoveSecret removes the value of ${secret:name} from the OS keyring.
func RemoveSecret(source Source, name string) error {
	switch err := keyring.Delete(keyringService, name); {
	case isMissingSecret(err):
		return fmt.Errorf("%s: %w", name, err)
	case err != nil:
		return noKeyring(err)
	}
	return stampKeyring(source)
}

func stampKeyring(source Source) error {
	source, err := source.absolute()
	if err != nil {
		return err
	}
	return home.WriteFile(filepath.Join(source.Home, keyringStamp), []byte(time.Now().Format(time.RFC3339Nano)+"\n"))
}
