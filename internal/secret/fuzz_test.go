package secret

import (
	"net/url"
	"strings"
	"testing"
)

// FuzzArgs holds that a secret is hidden whatever else it holds, and whatever stands before it on the command line.
func FuzzArgs(f *testing.F) {
	f.Add("sh -c 'run --key=abcdefgh'", "p@ss/w:rd?&=")
	f.Add("--user", "a\nb c")
	f.Fuzz(func(t *testing.T, before, rest string) {
		const mark = "q7zq"
		value := mark + rest
		address := url.URL{Scheme: "https", Host: "example.test", User: url.UserPassword("me", value)}
		for _, args := range [][]string{
			{"--token", value}, {"--api-key=" + value}, {"--env=PASSWORD=" + value}, {"-u", "me:" + value},
			{"-H", "Authorization: Bearer " + value}, {address.String()}, {"https://example.test/?key=" + url.QueryEscape(value)},
		} {
			var list List
			list.AddArgs(append([]string{before}, args...))
			if got := list.Mask(value); strings.Contains(got, mark) {
				t.Fatalf("with %q it shows as %q", args, got)
			}
		}
	})
}
