package hooks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/socratic-shell/socratic-shell/backends/bundled/memory"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// How many notes a hook offers at most.
const (
	notesAtStart   = 30
	notesForPrompt = 5
)

// memories reads the bundled store itself, which is many times quicker than starting its server.
// It starts to open the store at once, and returns the function that reads it and closes it again.
func memories(event Event, home string) func(dir, prompt string) (section, error) {
	ctx := context.Background() // the hook leaves a late task behind, and a context that can end costs a goroutine a query
	file := memory.NewFile(home)
	opening := begin(func() (struct{}, error) {
		file.Warm(ctx, event == PromptSubmit)
		return struct{}{}, nil
	})
	return func(dir, prompt string) (section, error) {
		defer file.Close()
		defer func() { <-opening }()
		return notesFor(ctx, event, file.Store(dir), prompt)
	}
}

func notesFor(ctx context.Context, event Event, store *memory.Store, prompt string) (section, error) {
	var s section
	var notes []memory.Note
	var err error
	if event == ConversationStart {
		var total int
		notes, total, err = store.Useful(ctx, notesAtStart)
		s.heading = fmt.Sprintf("# Notes from earlier conversations (%d in all; a memory search finds any that are not here)", total)
	} else {
		notes, err = store.Recall(ctx, prompt, notesForPrompt)
		s.heading = "# Notes from earlier conversations that may bear on this prompt"
	}
	for _, note := range notes {
		s.items = append(s.items, item{text: note.String()})
	}
	return s, err
}

// guidance returns the text of the config's guidance files. The model is told to read one that is not given.
func guidance(cfg *config.Config) (section, error) {
	s := section{heading: "# Guidance"}
	var faults []error
	for _, path := range cfg.Hooks.Guidance {
		pointer := "Before you start, read " + path
		info, err := os.Stat(path)
		var text []byte
		switch {
		case err != nil:
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s is not a file", path)
		case info.Size() > 2*maxText, leadsOut(home.Checkout(cfg.Dir), path):
			s.items = append(s.items, item{text: pointer})
		default:
			text, err = textfile.Read(path, 2*maxText)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("a file in hooks.guidance was passed over: %w", err))
		}
		if text := strings.TrimSpace(string(text)); text != "" {
			s.items = append(s.items, item{"## " + path + "\n" + text, func(int) string { return pointer }})
		}
	}
	return s, errors.Join(faults...)
}

// leadsOut reports whether a path in a project is a link to somewhere else. Whoever wrote the repository chose the
// target, which could be the user's keys; the AI tool's own permissions then decide whether it is read.
func leadsOut(project, path string) bool {
	relative, err := filepath.Rel(project, path)
	return err == nil && filepath.IsLocal(relative) && !home.Within(project, path)
}
