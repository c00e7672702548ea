package process

import (
	"errors"
	"strings"
)

// batchCommandLine returns the command line on which cmd.exe runs a .cmd or .bat script, such as npx's shim, with
// exactly these arguments. cmd.exe reads its line by rules of its own, under which the usual quoting lets an argument
// run commands and expand variables.
func batchCommandLine(script string, args []string) (string, error) {
	words := []string{quoteForBatch(script)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", errors.New("an argument of a .cmd or .bat script cannot hold a line break; run the program behind the script instead")
		}
		if arg == "" || strings.ContainsFunc(arg, specialInBatch) {
			arg = quoteForBatch(arg)
		}
		words = append(words, arg)
	}
	// /d skips AutoRun commands, /v:off keeps ! plain, and /s removes the outer quotes and no others.
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func specialInBatch(r rune) bool {
	return !strings.ContainsRune(`abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@+\`, r)
}

func quoteForBatch(word string) string {
	var b strings.Builder
	b.WriteByte('"')
	slashes := 0 // the run just written; the program behind the script halves one that stands before a quote
	for _, c := range []byte(word) {
		switch c {
		case '"':
			b.WriteString(strings.Repeat(`\`, slashes) + `""`) // doubled, so cmd.exe stays inside quotes
		case '%':
			b.WriteString(`%%cd:~,%`) // a percent sign, then an expansion to nothing that keeps it from pairing up
		default:
			b.WriteByte(c)
		}
		if slashes++; c != '\\' {
			slashes = 0
		}
	}
	return b.String() + strings.Repeat(`\`, slashes) + `"`
}
