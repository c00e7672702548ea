package clients

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/textfile"
)

// ImportFile is Import for a file on disk.
func ImportFile(path, dir string) (backends map[string]config.Entry, left []error, err error) {
	text, err := textfile.Read(path, maxFileSize)
	if err != nil {
		return nil, nil, err
	}
	return Import(path, text, dir)
}

// Import returns the servers in any AI tool's config as backends, and a line for each thing that it left out.
// dir is the directory that they are meant for, since some files hold the servers of many projects.
func Import(path string, text []byte, dir string) (backends map[string]config.Entry, left []error, err error) {
	start := bytes.TrimSpace(text)
	if fence, rest, _ := bytes.Cut(start, []byte("\n")); bytes.HasPrefix(fence, []byte("```")) { // as copied from a server's README
		text = append([]byte("\n"), bytes.TrimSuffix(rest, []byte("```"))...)
		start = bytes.TrimSpace(text)
	}
	f := parseFile(path, text, len(start) > 0 && start[0] != '{' && start[0] != '/')
	if f.err != nil {
		return nil, nil, f.err
	}
	note := func(format string, args ...any) {
		left = append(left, fmt.Errorf("%s: "+format, append([]any{path}, args...)...))
	}

	var servers []*server
	for _, list := range serverLists(f) {
		servers = append(servers, readServers(list.node, list.dialect)...)
		if len(f.doc.Keys(list.path...)) > len(list.keys()) {
			note("a name is used twice; the later entry counts")
		}
		if list.dialect == geminiDialect {
			applyGeminiSwitches(files{}, f, servers)
		}
	}
	dir, _ = filepath.Abs(dir)
	for _, project := range f.at("projects").keys() {
		settings := f.at("projects", project)
		own := readServers(settings.at("mcpServers"), dialect{})
		if clean := filepath.Clean(project); clean != dir && clean != home.Checkout(dir) {
			for _, s := range own {
				note("%q is left out: it belongs to the project %s; import it from there", s.name, project)
			}
			continue
		}
		servers = append(servers, own...)
		switchOff(servers, read[[]string](settings.at("disabledMcpServers")))
	}

	backends = map[string]config.Entry{}
	for _, s := range servers {
		switch {
		case s.isRouter(""):
			note("%q is left out: it is the router itself", s.name)
		case s.err != nil:
			note("%q is left out: %w", s.name, s.err)
		default:
			if _, ok := backends[s.name]; ok {
				note("%q is defined twice; the project's, or else the later one, counts", s.name)
			}
			backends[s.name] = s.entry
			for _, lost := range s.lost {
				note("%q: %s", s.name, lost)
			}
		}
	}
	if len(servers) == 0 && len(left) == 0 {
		note("it names no MCP server under mcpServers, servers, mcp_servers, context_servers or mcp")
	}
	return backends, left, nil
}

type serverList struct {
	node
	dialect dialect
}

// serverLists finds where a file of unknown origin keeps its servers.
func serverLists(f *file) (lists []serverList) {
	top := f.at()
	for _, key := range top.keys() {
		n := top.at(key)
		switch strings.ToLower(key) {
		case "mcpservers":
			lists = append(lists, serverList{n, guessDialect(n)})
		case "servers", "mcp.servers":
			lists = append(lists, serverList{n, dialect{}})
		case "mcp_servers", "context_servers":
			lists = append(lists, serverList{n, literalDialect})
		case "mcp":
			if servers := n.at("servers"); servers.exists() && !isServer(servers) {
				lists = append(lists, serverList{servers, dialect{}})
			} else if slices.ContainsFunc(n.keys(), func(name string) bool { return len(n.at(name).keys()) > 0 }) {
				lists = append(lists, serverList{n, opencodeDialect})
			}
		}
	}
	if lists == nil && !slices.ContainsFunc(top.keys(), func(name string) bool { return !isServer(top.at(name)) }) {
		return []serverList{{top, dialect{}}} // a plugin's file has no outer key
	}
	return lists
}

func isServer(n node) bool { return n.at("command").exists() || n.at("url").exists() }

// guessDialect tells apart the tools that keep their servers under mcpServers.
func guessDialect(servers node) dialect {
	f := servers.file
	path, _ := filepath.Abs(f.path)
	if filepath.Base(path) == desktopFile {
		return literalDialect
	}
	signs := []node{f.at("mcp", "allowed"), f.at("mcp", "excluded"), f.at("security", "auth"), f.at("selectedAuthType")}
	if filepath.Base(filepath.Dir(path)) == ".gemini" || slices.ContainsFunc(signs, node.exists) {
		return geminiDialect
	}
	for _, entry := range read[map[string]map[string]any](servers) {
		for _, key := range []string{"httpUrl", "includeTools", "excludeTools", "trust"} {
			if _, ok := entry[key]; ok {
				return geminiDialect
			}
		}
	}
	return dialect{}
}

func switchOff(servers []*server, names []string) {
	for _, s := range servers {
		if slices.Contains(names, s.name) {
			s.disable()
		}
	}
}
