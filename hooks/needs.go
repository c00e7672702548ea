package hooks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/socratic-shell/socratic-shell/backends/oauth"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// attention returns a section of things that only the user can mend.
func attention(needs ...error) section {
	s := section{heading: "# " + buildinfo.Name + " needs the user (tell them; do not run these commands for them)"}
	for _, need := range needs {
		s.items = append(s.items, shortened("- "+strings.ReplaceAll(need.Error(), "\n", "\n  ")))
	}
	return s
}

// needs returns what keeps a project's config or a backend from working, and as an error the config's lesser warnings.
// It only looks at files. An AI tool that has a profile hears only of the backends in it.
func needs(cfg *config.Config, client string) (section, error) {
	var found, lesser []error
	for _, warning := range cfg.Warnings {
		if errors.Is(warning, config.ErrUntrusted) {
			found = append(found, warning)
		} else {
			lesser = append(lesser, warning)
		}
	}
	installed, profile := programs{}, cfg.Profiles[strings.ToLower(client)]
	for _, backend := range cfg.Backends {
		var need error
		switch {
		case !backend.Enabled, profile != nil && !profile.Has(backend.Name), errors.Is(backend.Err, config.ErrKeyringSkipped):
			continue
		case backend.Err != nil:
			need = backend.Err
		case backend.Binary != "":
			need = installed.check(backend)
		case backend.URL != "" && oauth.NeedsLogin(backend, cfg.Home):
			need = fmt.Errorf("it wants a login; run `%s login %s`", buildinfo.Name, backend.Name)
		}
		if need == nil && backend.Pin && len(catalog.BaselineOf(cfg, backend).Load().Changes()) > 0 {
			need = fmt.Errorf("some of its tools changed, and are held back; run `%s approve %s`", buildinfo.Name, backend.Name)
		}
		if need != nil {
			found = append(found, fmt.Errorf("backend %s: %w", backend.Name, need))
		}
	}
	return attention(found...), errors.Join(lesser...)
}

// programs remembers searches of PATH. Most backends of a config run the same few launchers, such as npx.
type programs map[[3]string]error

func (p programs) check(backend *config.Backend) error {
	search := [...]string{backend.Binary, backend.Env["PATH"], backend.Dir}
	if _, ok := p[search]; !ok {
		_, p[search] = backend.LookPath()
	}
	return p[search]
}
