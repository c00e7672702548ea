package clients

import (
	"slices"
	"strings"
)

// wrapper is the program that gives a remote server to a tool that can only start local ones.
const wrapper = "mcp-remote"

// unwrap turns `mcp-remote URL --header H…` into the remote server itself. Without a header the wrapper holds a login, and
// another flag or variable may change how it connects, so then it is kept.
func (s *server) unwrap() bool {
	at := indexOfProgram(s.argv, wrapper)
	if at < 0 || s.entry.EnvFile != "" {
		return false
	}
	unused := sortedKeys(s.entry.Env)
	fill := func(text string) string {
		return placeholder().ReplaceAllStringFunc(text, func(found string) string {
			name := strings.Trim(found, "${}")
			if value, ok := s.entry.Env[name]; ok && strings.HasPrefix(found, "${") {
				unused = slices.DeleteFunc(unused, func(other string) bool { return other == name })
				return value
			}
			return s.translate(found)
		})
	}
	var url string
	var headers map[string]string
	for args := s.argv[at+1:]; len(args) > 0; args = args[1:] {
		switch {
		case args[0] == "--header" && len(args) > 1 && strings.Contains(args[1], ":"):
			args = args[1:]
			name, value, _ := strings.Cut(args[0], ":")
			headers = with(headers, strings.TrimSpace(name), fill(strings.TrimSpace(value)))
		case url == "" && strings.HasPrefix(args[0], "http"):
			url = s.translate(args[0])
		default:
			return false
		}
	}
	if url == "" || headers == nil || len(unused) > 0 {
		return false
	}
	e := &s.entry
	e.URL, e.Headers, e.Binary, e.Env, e.Cwd = url, headers, "", nil, ""
	return true
}
