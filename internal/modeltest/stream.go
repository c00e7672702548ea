package modeltest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// stream writes one reply as server-sent events.
type stream struct {
	w       http.ResponseWriter
	r       *http.Request
	earlier int // calls made before this reply
}

// signature seals the reasoning that precedes each call, and must come back with its result.
const signature = "sealed-reasoning"

func (s stream) callID(i int) string { return fmt.Sprint("call_", s.earlier+i) }

// event sends an event whose data has its name as "type", and the given members.
func (s stream) event(name, members string, args ...any) {
	fmt.Fprintf(s.w, "event: %s\n", name)
	s.data(`{"type":"`+name+`",`+members+"}", args...)
}

func (s stream) data(format string, args ...any) {
	fmt.Fprintf(s.w, "data: "+format+"\n\n", args...)
	_ = http.NewResponseController(s.w).Flush()
}

// text sends each piece of the reply's text, and returns the whole.
func (s stream) text(reply Reply, send func(quoted []byte)) string {
	whole := reply.Text
	send(quote(whole))
	for reply.More != nil {
		select {
		case piece, ok := <-reply.More:
			if !ok {
				return whole
			}
			whole += piece
			send(quote(piece))
		case <-s.r.Context().Done():
			return whole
		}
	}
	return whole
}

func halves(text string) [2][]byte {
	runes := []rune(text)
	return [2][]byte{quote(string(runes[:len(runes)/2])), quote(string(runes[len(runes)/2:]))}
}

func writeMessage(s stream, reply Reply) {
	s.event("message_start", `"message":{"id":"msg_1","type":"message","role":"assistant","content":[],"usage":{"input_tokens":70,"cache_read_input_tokens":30}}`)
	s.event("content_block_start", `"index":0,"content_block":{"type":"thinking","thinking":""}`)
	s.event("content_block_delta", `"index":0,"delta":{"type":"signature_delta","signature":%q}`, signature)
	s.event("content_block_stop", `"index":0`)
	s.event("content_block_start", `"index":1,"content_block":{"type":"text","text":""}`)
	s.text(reply, func(text []byte) {
		s.event("content_block_delta", `"index":1,"delta":{"type":"text_delta","text":%s}`, text)
	})
	if reply.Break {
		s.event("error", `"error":{"type":"overloaded_error","message":"Overloaded"}`)
		return
	}
	s.event("content_block_stop", `"index":1`)
	stop := "end_turn"
	for i, call := range reply.Calls {
		stop = "tool_use"
		s.event("content_block_start", `"index":%d,"content_block":{"type":"tool_use","id":%q,"name":%q,"input":{}}`, i+2, s.callID(i), call.Name)
		for _, half := range halves(call.Arguments) {
			s.event("content_block_delta", `"index":%d,"delta":{"type":"input_json_delta","partial_json":%s}`, i+2, half)
		}
		s.event("content_block_stop", `"index":%d`, i+2)
	}
	s.event("message_delta", `"delta":{"stop_reason":%q},"usage":{"output_tokens":10}`, cmp.Or(reply.Stop, stop))
	s.event("message_stop", `"end":true`)
}

func writeCompletion(s stream, reply Reply) {
	s.text(reply, func(text []byte) { s.data(`{"choices":[{"index":0,"delta":{"content":%s}}]}`, text) })
	if reply.Break {
		return
	}
	stop := "stop"
	for i, call := range reply.Calls {
		stop = "tool_calls"
		s.data(`{"choices":[{"index":0,"delta":{"tool_calls":[{"index":%d,"id":%q,"type":"function","function":{"name":%q}}]}}]}`, i, s.callID(i), call.Name)
		for _, half := range halves(call.Arguments) {
			s.data(`{"choices":[{"index":0,"delta":{"tool_calls":[{"index":%d,"function":{"arguments":%s}}]}}]}`, i, half)
		}
	}
	s.data(`{"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`, cmp.Or(reply.Stop, stop))
	s.data(`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":30}}}`)
	s.data("[DONE]")
}

func writeResponse(s stream, reply Reply) {
	text := s.text(reply, func(text []byte) { s.event("response.output_text.delta", `"delta":%s`, text) })
	if reply.Break {
		s.event("response.failed", `"response":{"status":"failed","error":{"code":"server_error","message":"Overloaded"}}`)
		return
	}
	items := []string{fmt.Sprintf(`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":%q}`, signature)}
	if text != "" {
		items = append(items, fmt.Sprintf(`{"type":"message","role":"assistant","content":[{"type":"output_text","text":%s}]}`, quote(text)))
	}
	for i, call := range reply.Calls {
		items = append(items, fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, s.callID(i), call.Name, quote(call.Arguments)))
	}
	status := "completed"
	if reply.Stop != "" {
		status = "incomplete"
	}
	s.event("response."+status, `"response":{"status":%q,"incomplete_details":{"reason":%q},"output":[%s],`+
		`"usage":{"input_tokens":100,"output_tokens":10,"input_tokens_details":{"cached_tokens":30}}}`, status, reply.Stop, strings.Join(items, ","))
}
