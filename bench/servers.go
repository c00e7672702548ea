package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
)

// The servers do as little as they can, so that what is timed is the path to them. They parse nothing: they rely on the
// order in which the client and the router write a request's members.

// payloads are the results that a call can ask for, by its argument "want".
var payloads = map[string]func() string{
	"small":    func() string { return textResult("done") },
	"100kb":    func() string { return textResult(prose(100_000)) },
	"1mb":      func() string { return textResult(prose(1_000_000)) },
	"10mb":     func() string { return textResult(prose(10_000_000)) },
	"japanese": func() string { return textResult(strings.Repeat("請求書を作成しました。\n", 29_000)) },
	"escapes":  func() string { return textResult(strings.Repeat("\"\\\n\x01", 83_000)) },
	"image": func() string {
		pixels := make([]byte, 750_000)
		_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
		return `{"content":[{"type":"image","mimeType":"image/png","data":"` + base64.StdEncoding.EncodeToString(pixels) + `"}]}`
	},
	"deep": func() string {
		branch := strings.Repeat(`{"n":12.5,"ok":true,"kids":[`, 200) + strings.Repeat(`]}`, 200)
		return `{"content":[],"structuredContent":{"trees":[` + strings.Repeat(branch+",", 165) + `null]}}`
	},
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func textResult(text string) string {
	return `{"content":[{"type":"text","text":` + quote(text) + `}]}`
}

var words = strings.Fields(`list create delete search update read file issue branch page message table user report invoice
	build folder image event contact order "quoted" path/to/it größe 结果 the of and with for`)

// prose returns about size bytes of lines of words, the same each time.
func prose(size int) string {
	random := rand.New(rand.NewPCG(uint64(size), 0))
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[random.IntN(len(words))])
		text.WriteByte("         \n"[random.IntN(10)])
	}
	return text.String()
}

// server answers in either era.
type server struct {
	tools   int
	results sync.Map // by method, or by what a call wants
}

func (s *server) result(method, want string) string {
	const cacheable = `,"resultType":"complete","ttlMs":0,"cacheScope":"private"`
	const capabilities = `"capabilities":{"tools":{},"prompts":{},"resources":{}}`
	switch method {
	case "initialize":
		return `{"protocolVersion":"2025-11-25",` + capabilities + `,"serverInfo":{"name":"bench","version":"1"}}`
	case "server/discover":
		return `{"supportedVersions":["2026-07-28"],` + capabilities + cacheable + `}`
	case "tools/list":
		tools := make([]string, s.tools)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":"t%d","description":%s,"inputSchema":{"type":"object","properties":{"want":{"type":"string","description":%s}}}}`,
				i, quote(prose(200+i%97)), quote(prose(100+i%13)))
		}
		return `{"tools":[` + strings.Join(tools, ",") + `]}`
	case "prompts/list":
		return `{"prompts":[{"name":"p"}]}`
	case "resources/list":
		return `{"resources":[{"uri":"bench://r","name":"r"}]}`
	case "prompts/get":
		return `{"messages":[{"role":"user","content":{"type":"text","text":"done"}}]}`
	case "resources/read":
		return `{"contents":[{"uri":"bench://r","text":"done"}]}`
	case "tools/call":
		return payloads[want]()
	}
	return `{}`
}

// after returns the bytes between the first start in text and the next end.
func after(text []byte, start string, end byte) []byte {
	_, rest, _ := bytes.Cut(text, []byte(start))
	return rest[:max(0, bytes.IndexByte(rest, end))]
}

// answer returns the pieces of the reply to a frame, or none.
func (s *server) answer(frame []byte) []string {
	head := frame[:min(len(frame), 200)]
	id, method := after(head, `"id":`, ','), string(after(head, `"method":"`, '"'))
	if len(id) == 0 || method == "" {
		return nil
	}
	want := string(after(head, `"want":"`, '"'))
	result, ok := s.results.Load(method + want)
	if !ok {
		result, _ = s.results.LoadOrStore(method+want, s.result(method, want))
	}
	return []string{`{"jsonrpc":"2.0","id":` + string(id) + `,"result":`, result.(string), "}\n"}
}

// runBackend serves args[0] tools on stdio.
func runBackend(args []string) error {
	s := new(server)
	s.tools, _ = strconv.Atoi(args[0])
	in, out := newLines(os.Stdin), bufio.NewWriterSize(os.Stdout, pipeSize)
	for {
		frame, err := in.next()
		if err != nil {
			return nil
		}
		for _, piece := range s.answer(frame) {
			_, _ = out.WriteString(piece) // Flush reports it
		}
		if in.Buffered() == 0 && out.Flush() != nil {
			return nil
		}
	}
}

// runWebBackend serves one tool over Streamable HTTP at the address args[0].
func runWebBackend(args []string) error {
	s := &server{tools: 1}
	return http.ListenAndServe(args[0], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		frame, _ := io.ReadAll(r.Body)
		pieces := s.answer(frame)
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case pieces == nil:
			w.WriteHeader(http.StatusAccepted)
		default:
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("Content-Length", strconv.Itoa(len(pieces[0])+len(pieces[1])+len(pieces[2])))
			for _, piece := range pieces {
				_, _ = io.WriteString(w, piece)
			}
		}
	}))
}

// runRelay copies bytes to and from a command, which no program in the middle can beat by much.
func runRelay(args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	to, err1 := cmd.StdinPipe()
	from, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		return err
	}
	for _, pipe := range []any{to, from} {
		pipe.(*os.File).Fd() // makes it block: waiting in the runtime's poller beside a blocking stdin stalls large requests
	}
	go func() {
		relay(to, os.Stdin)
		_ = to.Close()
	}()
	relay(os.Stdout, from)
	return cmd.Wait()
}

// relay copies by read and write until either fails. Hiding the files' types keeps io.Copy from finding a shortcut.
func relay(to io.Writer, from io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, pipeSize))
}
