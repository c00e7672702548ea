package textfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEncodings(t *testing.T) {
	t.Parallel()
	for raw, edited := range map[string]string{
		"é\r":                          "é\r!",
		"é\n":                          "é\n!",
		"\xef\xbb\xbfé\r\n":            "\xef\xbb\xbfé\r\n!",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "\xff\xfe\xe9\x00\r\x00\n\x00!\x00",
		"\xfe\xff\x00\xe9\x00\n":       "\xfe\xff\x00\xe9\x00\n\x00!",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(raw), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, int64(len(raw))); string(got) != "é\n" || err != nil {
			t.Errorf("%q was read as %q, %v", raw, got, err)
		}
		if got, err := Read(path, int64(len(raw))-1); len(got) > 0 || err == nil {
			t.Errorf("past the limit, %q was read as %q, %v", raw, got, err)
		}
		got, err := EncodeLike([]byte(raw), append(UTF8([]byte(raw)), '!'))
		if string(got) != edited || err != nil {
			t.Errorf("%q was edited to %q, %v", raw, got, err)
		}
	}
}
