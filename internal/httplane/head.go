package httplane

import (
	"bufio"
	"bytes"
	"net/http"
	"strconv"
	"strings"
)

// heads reads the heads of one connection's requests.
//
// A client sends the same head over and over but for the body's length, and reading one costs more than routing the
// call. So the last is kept, as the bytes on either side of that number.
type heads struct {
	source bytes.Reader
	parser *bufio.Reader // reads source

	last          *http.Request // nil if none is kept
	before, after []byte
}

// parse returns the request that held begins with, and the size of its head, or nil if it is not one for the lane.
// It may be the last request again, with another length.
func (h *heads) parse(held []byte) (request *http.Request, size int) {
	if request, size = h.recall(held); request == nil {
		request, size = h.read(held)
	}
	if request == nil || request.ContentLength >= int64(maxRequest-size) {
		return nil, 0
	}
	return request, size
}

// recall returns the last request if held begins with its head but for the length.
func (h *heads) recall(held []byte) (*http.Request, int) {
	rest, same := bytes.CutPrefix(held, h.before)
	end := bytes.IndexByte(rest, '\r')
	if h.last == nil || !same || end < 0 || !bytes.HasPrefix(rest[end:], h.after) {
		return nil, 0
	}
	length, err := strconv.ParseUint(string(rest[:end]), 10, 31)
	if err != nil {
		return nil, 0
	}
	h.last.ContentLength = int64(length)
	return h.last, len(h.before) + end + len(h.after)
}

func (h *heads) read(held []byte) (*http.Request, int) {
	h.source.Reset(held)
	h.parser.Reset(&h.source)
	request, err := http.ReadRequest(h.parser)
	if err != nil || !isPlain(request) {
		return nil, 0
	}
	size := len(held) - h.source.Len() - h.parser.Buffered()
	delete(request.Header, "Content-Length") // it would go stale
	h.keep(request, held[:size])
	return request, size
}

// keep remembers a request whose head states its length once, in the usual way.
func (h *heads) keep(request *http.Request, head []byte) {
	const name = "Content-Length:"
	usual := " " + strconv.FormatInt(request.ContentLength, 10) + "\r\n"
	h.last = nil
	at, found := 0, 0
	for line := range bytes.Lines(head) {
		if len(line) > len(name) && strings.EqualFold(string(line[:len(name)]), name) {
			if found++; found > 1 || string(line[len(name):]) != usual {
				return
			}
			h.before = append(h.before[:0], head[:at+len(name)+1]...)
			h.after = append(h.after[:0], head[at+len(line)-2:]...)
		}
		at += len(line)
	}
	if found == 1 {
		h.last = request
	}
}

// isPlain reports whether the lane can serve a request exactly as net/http would.
func isPlain(request *http.Request) bool {
	for name := range request.Header {
		if strings.Contains(name, " ") { // ReadRequest takes "Content-Length : 5", which a server must refuse
			return false
		}
	}
	return request.Method == http.MethodPost && request.Proto == "HTTP/1.1" && !request.Close && request.ContentLength >= 0 &&
		request.URL.Host == "" && request.Header["Expect"] == nil &&
		request.Host != "" && strings.Trim(request.Host, "abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") == ""
}
