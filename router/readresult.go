package router

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

const (
	readResultName = catalog.OwnPrefix + "read_result"

	defaultPiece = 8 << 10
	maxPiece     = 40_000
	matchContext = 160 // bytes on each side of a match
)

func readResultTool() catalog.Item {
	return catalog.Item{Key: readResultName, ReadOnly: true, Rest: wire.Raw(`{` +
		`"description":"Reads on in a tool's result that was too large to show, or finds text in it.",` +
		`"inputSchema":{"type":"object","properties":{` +
		`"id":{"type":"string","description":"The id that the shortened result gave."},` +
		`"offset":{"type":"integer","minimum":0,"description":"The byte to begin at."},` +
		`"length":{"type":"integer","minimum":1,"description":"How many bytes to return: 8192 by default, 40000 at most."},` +
		`"search":{"type":"string","description":"Show only the places that hold this text, in any letter case."}` +
		`},"required":["id"]},"annotations":{"readOnlyHint":true,"openWorldHint":false}}`)}
}

// readResult returns a piece of a result that this session has had saved.
func (s *Session) readResult(arguments wire.Raw) (string, error) {
	var in struct {
		ID     string `json:"id"`
		Offset int    `json:"offset"`
		Length int    `json:"length"`
		Search string `json:"search"`
	}
	if err := wire.Unmarshal(arguments, &in); err != nil || in.Offset < 0 || in.Length < 0 {
		return "", fmt.Errorf("%s takes an id, and may take a search and a whole offset and length from 0 up", readResultName)
	}
	s.mu.Lock()
	known := s.results[in.ID]
	s.mu.Unlock()
	if !known {
		return "", fmt.Errorf("this session has no saved result with the id %.50q; use the id that the shortened result gave", in.ID)
	}
	data, err := os.ReadFile(filepath.Join(resultsDir(s.router.Config().Home), in.ID))
	if err != nil {
		return "", fmt.Errorf("the result is no longer there, so call its tool again: %w", err)
	}
	length := min(cmp.Or(in.Length, defaultPiece), maxPiece)
	if in.Search != "" {
		return findIn(data, in.Search, min(in.Offset, len(data)), length), nil
	}
	from, to := runeStart(data, in.Offset), runeStart(data, min(in.Offset, len(data))+max(length, utf8.UTFMax))
	next := "That is the end."
	if to < len(data) {
		next = fmt.Sprintf("Go on with offset %d.", to)
	}
	return fmt.Sprintf("%s\n[Bytes %d to %d of %d. %s]", data[from:to], from, to, len(data), next), nil
}

// findIn returns the places from byte at on that hold text, each with what surrounds it, in about room bytes.
func findIn(data []byte, text string, at, room int) string {
	folded, wanted := fold(data), fold([]byte(text))
	var out strings.Builder
	for at < len(data) {
		match := bytes.Index(folded[at:], wanted)
		if match < 0 {
			break
		}
		if out.Len() >= room {
			return out.String() + fmt.Sprintf("[There are more. Go on with offset %d.]", at)
		}
		from, to := runeStart(data, max(at, at+match-matchContext)), runeStart(data, at+match+len(wanted)+matchContext)
		fmt.Fprintf(&out, "[At byte %d:]\n%s\n", from, data[from:to])
		at = to
	}
	return cmp.Or(out.String(), "[The text is not there.]")
}

// fold returns text in one letter case, with each character in its place.
func fold(text []byte) []byte {
	folded := bytes.Clone(text)
	for i, r := range string(text) {
		if lower := unicode.ToLower(unicode.ToUpper(r)); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
			utf8.EncodeRune(folded[i:], lower)
		}
	}
	return folded
}

// runeStart returns the nearest place at or before i that does not split a character.
func runeStart(data []byte, i int) int {
	if i >= len(data) {
		return len(data)
	}
	for i > 0 && !utf8.RuneStart(data[i]) {
		i--
	}
	return i
}
