package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns the decoded text of a file, and refuses one of more than limit bytes.
func Read(path string, limit int64) ([]byte, error) {
	raw, err := ReadRaw(path, limit)
	return Decode(raw), err
}

// ReadRaw returns the bytes of a file, and refuses one of more than limit bytes.
func ReadRaw(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var raw bytes.Buffer
	if info, err := file.Stat(); err == nil {
		if info.Size() > limit {
			return nil, tooLarge(path, limit)
		}
		raw.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := raw.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(raw.Len()) > limit { // a pipe does not tell its size
		return nil, tooLarge(path, limit)
	}
	return raw.Bytes(), nil
}

func tooLarge(path string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s; check that it is the right file", path, humanize.IBytes(uint64(limit)))
}

// Decode is UTF8, with each line ending in LF.
func Decode(raw []byte) []byte {
	text := UTF8(raw)
	if !bytes.Contains(text, []byte("\r")) {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// UTF8 returns raw as UTF-8 with no byte order mark.
func UTF8(raw []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), raw) // it replaces what it cannot read
	return text
}

// EncodeLike returns UTF-8 text in the encoding of original, so that an edited file stays as its owner saved it.
func EncodeLike(original, text []byte) ([]byte, error) {
	for mark, marked := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(original, []byte(mark)) {
			return marked.NewEncoder().Bytes(text)
		}
	}
	return text, nil
}
