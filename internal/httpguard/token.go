package httpguard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// Token returns the token in an environment variable. If that is blank it returns the one in the named file of the home folder,
// which it makes on first use. Source is the variable or the file's path: tell the user that, and never the token.
func Token(variable, file string) (token, source string, err error) {
	if token := strings.TrimSpace(os.Getenv(variable)); token != "" {
		return token, variable, nil
	}
	dir, err := home.Dir()
	if err != nil {
		return "", "", err
	}
	source = filepath.Join(dir, file)
	if token, err = readToken(source); token == "" && err == nil {
		token, err = makeToken(source)
	}
	if err != nil {
		return "", "", fmt.Errorf("cannot keep a token in %s: %w; set %s instead", source, err, variable)
	}
	return token, source, nil
}

func readToken(path string) (string, error) {
	data, err := textfile.Read(path, 64<<10)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(data)), err
}

// makeToken stores a new token, unless another process that started at the same time has.
func makeToken(path string) (string, error) {
	unlock, err := home.Lock(context.Background(), path+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if token, err := readToken(path); token != "" || err != nil {
		return token, err
	}
	token := rand.Text()
	if err := home.WriteFile(path, []byte(token+"\n")); err != nil {
		return "", err
	}
	return token, os.Chmod(path, 0o600) // an empty file that stood there may have been anybody's to read
}
