package secret

import (
	"strings"
	"testing"
)

func TestLooksSecret(t *testing.T) {
	t.Parallel()
	for want, names := range map[bool]string{
		true:  "GITHUB_TOKEN --api-key apiKey X-Api-Key Authorization PGPASSWORD DB_PASS AWS_SECRET_ACCESS_KEY Cookie SENTRY_DSN FILE_STORE_KEY",
		false: "PATH PWD OLDPWD SSH_AUTH_SOCK GIT_AUTHOR_NAME TOKEN_FILE --key-path MAX_TOKENS KEYBOARD --port AUTH_TYPE",
	} {
		for name := range strings.FieldsSeq(names) {
			if looksSecret(name) != want {
				t.Errorf("looksSecret(%q) is not %v", name, want)
			}
		}
	}
}

func TestArgs(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"--token|abcd|next":                              "--token|***|next",
		"--no-auth|--port|8080":                          "",
		"-e|DB_PASSWORD=abcd|--env=A_KEY=efgh":           "-e|DB_PASSWORD=***|--env=A_KEY=***",
		"--header|Authorization: Bearer abcd":            "--header|Authorization: ***",
		"-c|exec server --password 'abcd' --verbose":     "-c|exec server --password '***' --verbose",
		"--db=postgres://app:p%40ss@db/shop?ssl=true":    "--db=postgres://app:***@db/shop?ssl=true",
		"https://example.com/s/a1b2c3d4e5f6a7b8c9/mcp":   "https://example.com/s/***/mcp",
		"ghp_abcdefghijkl|0123456789abcdef0123":          "***|***",
		"-y|@example/server-v2@1.20.3|mcp-sqlite3-tools": "",
		`/home/dev/a1b2c3d4e5f6a7b8c9|C:\Users\dev`:      "",
	} {
		if want == "" {
			want = line
		}
		var list List
		list.AddArgs(strings.Split(line, "|"))
		if got := list.Mask(line); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOtherSpellings(t *testing.T) {
	t.Parallel()
	var list List
	for _, value := range []string{"abcd", "abcd-longer", `p@ss"word`, "Bearer t0ken", "first line\nsecond line", "true", "1"} {
		list.Add(value)
	}
	got := list.Mask(`abcd-longer p%40ss%22word p@ss\"word t0ken second line true 1`)
	if want := "*** *** *** *** *** true 1"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
