package wire

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
)

// This file restates single messages for another revision. What takes several messages, a backend's question to a
// client of the other era, is in the router's bridge.go.

var (
	modernRevision = Raw(`"` + Modern + `"`)
	complete       = Raw(`"complete"`)
	identity       = sync.OnceValue(Identity)
)

// RequestFor restates a client's request for a backend that speaks revision.
func RequestFor(revision Revision, request *Message, from *Client) {
	if !revision.IsModern() {
		if from.Revision.IsModern() {
			for _, key := range [...]string{KeyRevision, KeyCapabilities, KeyClientInfo, KeyLogLevel} {
				request.Meta.Take(key)
			}
			request.Body.Take("inputResponses")
			request.Body.Take("requestState")
		}
		return
	}
	request.Meta.Set(KeyRevision, modernRevision)
	request.Meta.Set(KeyCapabilities, from.Capabilities)
	if from.Info != nil {
		request.Meta.Set(KeyClientInfo, from.Info)
	}
	if from.LogLevel != "" {
		request.Meta.Set(KeyLogLevel, Quote(from.LogLevel))
	}
}

// NeedsInput reports whether a reply is a modern server's request for answers, and not the call's result.
func (m *Message) NeedsInput() bool { return string(m.Body.Get("resultType")) == `"input_required"` }

// ReplyFor restates the reply to a request of method for a client that speaks revision.
// It came from a server that speaks from; the router's own replies are written as Legacy.
func ReplyFor(revision Revision, method string, reply *Message, from Revision) {
	switch {
	case reply.Error != nil:
		errorFor(revision, method, reply, from)
	case revision.IsModern():
		resultForModern(method, reply)
	default:
		if from.IsModern() {
			resultForLegacy(reply)
		}
		if revision < withResourceLinks && revision < from {
			contentFor(revision, reply)
		}
	}
}

func errorFor(revision Revision, method string, reply *Message, from Revision) {
	if !revision.IsModern() && !from.IsModern() { // a modern server may still send the old codes
		return
	}
	code := 0
	switch was := reply.Err().Code; {
	case revision.IsModern() && was == CodeNoResource:
		code = CodeInvalidParams
	case revision.IsModern() && was == CodeNeedsURL:
		code = CodeInternal
	case !revision.IsModern() && was == CodeInvalidParams && method == MethodRead:
		code = CodeNoResource
	default:
		return
	}
	members := ParseObject(reply.Error)
	members.Set("code", Number(int64(code)))
	reply.Error = members.Raw()
}

func resultForModern(method string, reply *Message) {
	reply.Meta.Set(KeyServerInfo, identity())
	if reply.Body.Get("resultType") == nil {
		reply.Body.Set("resultType", complete)
	}
	if method == MethodCallTool || reply.NeedsInput() {
		return
	}
	if method == MethodRead || method == MethodDiscover || strings.HasSuffix(method, "/list") {
		if reply.Body.Get("ttlMs") == nil {
			reply.Body.Set("ttlMs", Raw("0"))
		}
		reply.Body.Set("cacheScope", Raw(`"private"`))
	}
}

func resultForLegacy(reply *Message) {
	reply.Meta.Take(KeyServerInfo)
	for _, name := range [...]string{"resultType", "ttlMs", "cacheScope"} {
		reply.Body.Take(name)
	}
	if structured := reply.Body.Get("structuredContent"); structured != nil && structured.Kind() != '{' {
		reply.Body.Take("structuredContent")
		for _, block := range ParseArray(reply.Body.Get("content")) {
			if Unquote(Path(block, "text")) == string(structured) {
				return
			}
		}
		reply.AddText(string(structured))
	}
}

// contentFor turns the blocks of a tool's result or a prompt that revision does not know into text.
func contentFor(revision Revision, reply *Message) {
	if blocks := ParseArray(reply.Body.Get("content")); blocks != nil {
		for i, block := range blocks {
			blocks[i] = blockFor(revision, block)
		}
		reply.Body.Set("content", Array(blocks...))
	}
	if messages := ParseArray(reply.Body.Get("messages")); messages != nil {
		for i, raw := range messages {
			if message := ParseObject(raw); message.Get("content") != nil {
				message.Set("content", blockFor(revision, message.Get("content")))
				messages[i] = message.Raw()
			}
		}
		reply.Body.Set("messages", Array(messages...))
	}
}

func blockFor(revision Revision, raw Raw) Raw {
	switch block := ParseObject(raw); {
	case block.Text("type") == "resource_link":
		return TextBlock(strings.TrimSpace(fmt.Sprintf("Resource %s: %s\n%s", block.Text("name"), block.Text("uri"), block.Text("description"))))
	case block.Text("type") == "audio" && revision < withAudio:
		return TextBlock(fmt.Sprintf("Audio (%s) was left out: MCP %s cannot carry it.", block.Text("mimeType"), revision))
	}
	return raw
}

// QuestionFor restates a backend's question for a client that speaks revision, and names the backend to the user.
func QuestionFor(revision Revision, question *Message, backend string) {
	if question.Method != MethodElicit {
		return
	}
	if backend != "" {
		question.Body.Set("message", Quote("["+backend+"] "+question.Body.Text("message")))
	}
	switch {
	case revision.IsModern():
		question.Body.Take("elicitationId")
	case question.Body.Text("mode") == "url" && question.Body.Get("elicitationId") == nil:
		question.Body.Set("elicitationId", Quote(rand.Text()))
	}
}
