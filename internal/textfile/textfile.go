package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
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

// Decode returns raw as UTF-8 with no byte order mark, its lines ending in LF. It may return raw itself.
func Decode(raw []byte) []byte {
	text, _ := decode(raw)
	if !bytes.Contains(text, []byte("\r")) {
		return text
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// Edit gives change the text of raw as UTF-8, line ends untouched, and returns its result in the encoding that raw had.
func Edit(raw []byte, change func(text []byte) ([]byte, error)) ([]byte, error) {
	text, was := decode(raw)
	text, err := change(text)
	if err != nil || was == nil {
		return text, err
	}
	return was.NewEncoder().Bytes(text)
}

// decode returns the text behind a byte order mark and the encoding that the mark names, or raw and nil.
func decode(raw []byte) ([]byte, encoding.Encoding) {
	var marked encoding.Encoding
	switch {
	case bytes.HasPrefix(raw, []byte("\xef\xbb\xbf")):
		return raw[3:], unicode.UTF8BOM
	case bytes.HasPrefix(raw, []byte("\xff\xfe")):
		marked = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(raw, []byte("\xfe\xff")):
		marked = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return raw, nil
	}
	text, _ := marked.NewDecoder().Bytes(raw) // it replaces what it cannot read, and does not fail
	return text, marked
}
