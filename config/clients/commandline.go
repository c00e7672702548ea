package clients

import (
	"os/exec"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
)

// indexOfProgram finds a program in a command line: by any path or version, and behind a launcher such as npx.
func indexOfProgram(argv []string, program string) int {
	return slices.IndexFunc(argv, func(arg string) bool { return config.ProgramName(arg) == program })
}

// isMissing reports whether a program cannot be found. One whose path the AI tool fills in may well be there.
func isMissing(program string) bool {
	_, err := exec.LookPath(program)
	return err != nil && !strings.ContainsAny(program, "${%") && !strings.HasPrefix(program, "~")
}

func flagValue(argv []string, flag string) (value string) {
	for i, arg := range argv {
		if rest, ok := strings.CutPrefix(arg, flag+"="); ok {
			value = rest
		} else if arg == flag && i+1 < len(argv) {
			value = argv[i+1]
		}
	}
	return value
}

func withFlag(argv []string, flag, value string) []string {
	if flagValue(argv, flag) == value {
		return argv
	}
	argv = slices.DeleteFunc(slices.Clone(argv), func(arg string) bool { return strings.HasPrefix(arg, flag+"=") })
	if i := slices.Index(argv, flag); i >= 0 {
		argv = slices.Delete(argv, i, min(i+2, len(argv)))
	}
	return append(argv, flag, value)
}

// shellLine quotes a command for the shell that runs hooks. On Windows that may be cmd, PowerShell or bash, and all of
// them take forward slashes.
func (s System) shellLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		if s.OS == "windows" {
			arg = strings.ReplaceAll(arg, `\`, "/")
		}
		switch {
		case !strings.ContainsAny(arg, " \t\n\"'`\\$&|;<>()[]{}*?!#~"):
			words[i] = arg
		case s.OS == "windows":
			words[i] = `"` + arg + `"`
		default:
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// unquote returns the program that the start of a hook's command names. Of `npx socratic-shell`, that is npx.
func unquote(start string) string {
	if quote := start[:1]; quote == "'" || quote == `"` {
		program, _, _ := strings.Cut(strings.ReplaceAll(start[1:], `'\''`, "\x00"), quote)
		return strings.ReplaceAll(program, "\x00", "'")
	}
	for word := range strings.FieldsSeq(start) {
		if !strings.Contains(word, "=") { // a variable for the command
			return word
		}
	}
	return start
}
