package browser

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// Open starts a browser on address, and does not wait for it. It tries the commands in $BROWSER, which are separated like
// those in $PATH and take the address at %s or else last, or without that variable the system's own opener.
// No shell sees the address.
func Open(address string) error {
	var failures []error
	for _, command := range commands(os.Getenv("BROWSER"), address) {
		cmd := exec.Command(command[0], command[1:]...)
		err := cmd.Start()
		if err == nil {
			go cmd.Wait() //nolint:errcheck // a browser may outlive us, and its exit says nothing of the page
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func commands(variable, address string) (all [][]string) {
	for _, entry := range filepath.SplitList(variable) {
		words := strings.Fields(entry)
		if _, err := exec.LookPath(entry); err == nil { // a path with spaces in it
			words = []string{entry}
		}
		if len(words) == 0 {
			continue
		}
		if !strings.Contains(entry, "%s") {
			words = append(words, "%s")
		}
		for i, word := range words {
			words[i] = strings.ReplaceAll(word, "%s", address)
		}
		all = append(all, words)
	}
	switch {
	case all != nil:
		return all
	case runtime.GOOS == "darwin":
		return [][]string{{"open", address}}
	case runtime.GOOS == "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler", address}}
	}
	return [][]string{{"wslview", address}, {"xdg-open", address}}
}
