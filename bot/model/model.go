package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Model starts conversations. It is safe for concurrent use.
type Model interface {
	Start(Prompt) Chat
}

// Prompt is how a conversation begins.
type Prompt struct {
	System  string
	Tools   []Tool
	History []Message // begins and ends with a person's message; none is empty
}

// Message is something said before the conversation began.
type Message struct {
	FromModel bool
	Text      string
}

// Tool is a function that the model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // a JSON Schema for the arguments
}

// Chat is one conversation. It only ever grows, because providers sign and cache what was sent before.
type Chat interface {
	// Next asks for the model's next reply and adds it to the conversation. After an error, nothing was added.
	// The pieces passed to onText, if any, are the start of the reply's text.
	Next(ctx context.Context, onText func(string)) (Reply, error)
	// Answer adds a result for each call of the last reply, in the calls' order.
	Answer([]Result)
	// Say adds a message from the person's side.
	Say(text string)
}

// Reply is one response of the model.
type Reply struct {
	Text  string
	Calls []Call // to be run only if Stop is Done
	Stop  Stop
	Usage Usage
}

// Stop says why a reply ended.
type Stop int

// The reasons for which a reply ends.
const (
	Done        Stop = iota // it said all it had to, or waits for the results of its calls
	Paused                  // ask again, with nothing added
	TooLong                 // it reached the limit on a reply's tokens
	ContextFull             // the conversation no longer fits the model
	Refused                 // the model or its provider declined
	Malformed               // the provider could not give it the required shape
)

// Usage counts a request's tokens.
type Usage struct {
	Input  int64 // not read from the provider's cache
	Cached int64
	Output int64
}

// Call is the model's request to run a tool.
type Call struct {
	ID        string
	Name      string
	Arguments json.RawMessage // as the model wrote them, so perhaps not JSON
}

// Result is what came of a call.
type Result struct {
	Call    Call
	Text    string // never empty
	Images  []Image
	IsError bool
}

// Labelled returns the result's text for an API that has no flag for errors.
func (r Result) Labelled() string {
	if r.IsError {
		return "Error: " + r.Text
	}
	return r.Text
}

// Plain returns the result for an API that takes only text, saying what was left out.
func (r Result) Plain() string {
	text := r.Labelled()
	for _, image := range r.Images {
		text += fmt.Sprintf("\n[An image (%s, %d bytes) was left out: this API takes only text from tools.]", image.MIMEType, len(image.Data))
	}
	return text
}

// Image is a picture in a result.
type Image struct {
	MIMEType string
	Data     []byte
}

// ErrInterrupted marks a reply that broke off after it began. Asking again is safe.
var ErrInterrupted = errors.New("the model's reply broke off")
