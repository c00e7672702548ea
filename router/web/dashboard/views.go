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
	s.readList()
	return &state{report, s.cost}, nil
}

// readList brings the rows and their cost up to date. s.mu is held.
func (s *Server) readList() {
	list := s.session.Known()
	if list == s.list {
		return
	}
	s.list, s.rows = list, []toolRow{}
	s.cost = cost{Tokens: map[string]int{}, List: s.cost.List + 1, Search: s.router.Config().Router.SearchTools}
	for _, tool := range list.Tools() {
		if tool.Source == nil {
			continue
		}
		row := toolRow{
			Name: tool.Name, Backend: tool.Source.Def.Name, Tokens: tool.Tokens(), ReadOnly: tool.ReadOnly,
			Summary: inert.Line(fmt.Sprintf("%.200s", tool.MaskedDescription())),
		}
		s.rows = append(s.rows, row)
		s.cost.Tools++
		s.cost.Tokens[row.Backend] += row.Tokens
	}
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
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readList()
	rows := slices.Clone(s.rows)
	for i := range rows {
		rows[i].Calls = calls[rows[i].Name]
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
