package textfile

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// FuzzEncodings holds that a text reads the same however it was saved, and that an edit leaves it saved that way.
func FuzzEncodings(f *testing.F) {
	f.Add("a = \"é😀\"\r\nb\rc\n")
	f.Add("\xff\xfe\x00\xd8a")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Decode([]byte(text)); bytes.ContainsRune(got, '\r') {
			t.Fatalf("a carriage return is left in %q", got)
		}
		if !utf8.ValidString(text) || text == "" {
			return
		}
		var little, big []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			little, big = binary.LittleEndian.AppendUint16(little, unit), binary.BigEndian.AppendUint16(big, unit)
		}
		want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		for _, raw := range [][]byte{[]byte("\ufeff" + text), little, big} {
			edited, err := EncodeLike(raw, UTF8(raw))
			if got := Decode(raw); string(got) != want || err != nil || !bytes.Equal(edited, raw) {
				t.Fatalf("%q reads as %q, and is saved as %q, %v", raw, got, edited, err)
			}
		}
	})
}
