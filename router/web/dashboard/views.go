package dashboard

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/control"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// state is what the page asks for every second or two, so it leaves out what grows with the tools.
type state struct {
	*control.Report
	cost
}

// cost sums up the tool list.
type cost struct {
	Tokens map[string]int `json:"tokens"` // by backend
	Tools  int            `json:"tools"`
	List   int            `json:"list"` // rises when the tools may have changed
	Search bool           `json:"search"`
}

func spanOf(r *http.Request) usage.Span {
	switch r.FormValue("span") {
	case "day":
		return usage.Day
	case "month":
		return usage.Month
	}
	return usage.Hour
}

func (s *Server) state(r *http.Request) (*state, error) {
	report, err := s.observer.Report(r.Context(), control.Query{Own: s.session, Span: spanOf(r)})
	if err != nil {
		return nil, err
	}
	report.Usage.Tools, report.Config = nil, shortPath(report.Config)
	for i := range report.Sessions {
		session := &report.Sessions[i]
		session.Client, session.Dir = session.Name(), shortPath(session.Dir)
		session.Backends = slices.DeleteFunc(session.Backends, control.Idle)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.changes, report.Changes) { // another session has seen a newer list
		s.changes = report.Changes
		s.router.Refresh()
	}
	if list := s.session.Known(); list != s.list {
		s.list, s.cost = list, cost{Tokens: map[string]int{}, List: s.cost.List + 1, Search: s.router.Config().Router.SearchTools}
		for _, tool := range list.Tools() {
			if tool.Source != nil {
				s.cost.Tools++
				s.cost.Tokens[tool.Source.Def.Name] += tool.Tokens()
			}
		}
	}
	return &state{report, s.cost}, nil
}

func shortPath(path string) string {
	if user, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, user+string(os.PathSeparator)) {
		return "~" + path[len(user):]
	}
	return path
}

type toolRow struct {
	Name     string `json:"name"`
	Backend  string `json:"backend"`
	Summary  string `json:"summary"`
	Tokens   int    `json:"tokens"`
	ReadOnly bool   `json:"read_only,omitempty"`
	Calls    int64  `json:"calls"` // in usage.Month
}

func (s *Server) tools(*http.Request) ([]toolRow, error) {
	calls := map[string]int64{}
	for _, figures := range s.observer.Usage(usage.Month).Tools {
		calls[figures.Tool] += figures.Calls
	}
	rows := []toolRow{}
	for _, tool := range s.session.Known().Tools() {
		if tool.Source != nil {
			summary := inert.Line(fmt.Sprintf("%.200s", tool.MaskedDescription()))
			rows = append(rows, toolRow{tool.Name, tool.Source.Def.Name, summary, tool.Tokens(), tool.ReadOnly, calls[tool.Name]})
		}
	}
	return rows, nil
}

type toolDetail struct {
	Description string `json:"description"`
	Schema      string `json:"schema"` // as JSON text
}

func (s *Server) tool(r *http.Request) (toolDetail, error) {
	tool := s.session.Known().Tool(r.FormValue("name"))
	if tool == nil || tool.Source == nil {
		return toolDetail{}, fmt.Errorf("the tool %q is no longer listed", r.FormValue("name"))
	}
	return toolDetail{inert.Text(tool.MaskedDescription()), tool.Source.Def.Mask(string(wire.Path(tool.Rest, "inputSchema")))}, nil
}

func (s *Server) log(r *http.Request) (string, error) {
	const lines = 300
	return control.LogOf(s.router.Config().Home, r.FormValue("backend")).Tail(lines)
}
