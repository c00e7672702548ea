package providers

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// completionsModel speaks Chat Completions, which most other servers copy.
type completionsModel struct {
	endpoint
	service  openai.ChatCompletionService
	isOllama bool // it knows the limit on a reply only by its older name
}

func newCompletions(at endpoint, isOllama bool) *completionsModel {
	return &completionsModel{at, openai.NewChatCompletionService(at.openAIOptions()...), isOllama}
}

func (m *completionsModel) Start(p model.Prompt) model.Chat {
	c := &completionsChat{completionsModel: m, params: openai.ChatCompletionNewParams{
		Model:         m.model,
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	}}
	if m.isOllama {
		c.params.MaxTokens = openai.Int(m.maxTokens)
	} else {
		c.params.MaxCompletionTokens = openai.Int(m.maxTokens)
	}
	for _, tool := range p.Tools {
		definition := param.Override[openai.FunctionDefinitionParam](functionJSON("", tool))
		c.params.Tools = append(c.params.Tools, openai.ChatCompletionFunctionTool(definition))
	}
	c.add(openai.SystemMessage(p.System))
	for _, message := range p.History {
		if message.FromModel {
			c.add(openai.AssistantMessage(message.Text))
		} else {
			c.Say(message.Text)
		}
	}
	return c
}

type completionsChat struct {
	*completionsModel
	params openai.ChatCompletionNewParams
}

func (c *completionsChat) add(message openai.ChatCompletionMessageParamUnion) {
	c.params.Messages = append(c.params.Messages, message)
}

func (c *completionsChat) Say(text string) { c.add(openai.UserMessage(text)) }

func (c *completionsChat) Answer(results []model.Result) {
	for _, result := range results {
		c.add(openai.ToolMessage(result.Plain(), result.Call.ID))
	}
}

func (c *completionsChat) Next(ctx context.Context, onText func(string)) (model.Reply, error) {
	var response *http.Response
	stream := c.service.NewStreaming(ctx, c.params, option.WithResponseInto(&response))
	defer stream.Close()
	got := completion{open: map[int64]int{}, signatures: map[int]signature{}}
	var err error
	if isWhole(response) {
		var whole openai.ChatCompletion
		err = json.NewDecoder(response.Body).Decode(&whole)
		got.setWhole(whole)
	} else {
		for stream.Next() {
			got.addChunk(stream.Current(), onText)
		}
		err = stream.Err()
	}
	if err != nil || !got.finished {
		return model.Reply{}, c.openAIError(response, err)
	}
	var echo openai.ChatCompletionAssistantMessageParam
	if got.Text != "" {
		echo.Content.OfString = openai.String(got.Text)
	}
	if got.reasoning != "" && len(got.Calls) > 0 {
		echo.SetExtraFields(map[string]any{"reasoning_content": got.reasoning})
	}
	for i := range got.Calls {
		call := &got.Calls[i]
		if call.ID == "" {
			call.ID = "call_" + rand.Text()
		}
		arguments := string(call.Arguments)
		if !json.Valid(call.Arguments) {
			arguments = "{}" // servers that parse the history would refuse every later request
		}
		made := &openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: arguments},
		}
		if signed := got.signatures[i]; signed != nil {
			made.SetExtraFields(map[string]any{"extra_content": encode(signed)})
		}
		echo.ToolCalls = append(echo.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: made})
	}
	c.add(openai.ChatCompletionMessageParamUnion{OfAssistant: &echo})
	return got.Reply, nil
}

// completion gathers a reply. The SDK's accumulator will not do: it joins the calls of servers that give them all index 0.
type completion struct {
	model.Reply
	finished bool
	open     map[int64]int // for an index in the stream, the call that it continues

	// OpenAI has neither of these. A server that sends one refuses the next round unless it comes back.
	reasoning  string            // DeepSeek's
	signatures map[int]signature // Gemini's, by call
}

// A signature is an object to send back as it came. A null is none.
type signature map[string]json.RawMessage

// extras are the members of a message or a call that the SDK does not know.
type extras struct {
	Reasoning string    `json:"reasoning_content"`
	Signature signature `json:"extra_content"`
}

func extrasOf(raw string) (e extras) {
	_ = json.Unmarshal([]byte(raw), &e) // what has another shape is not sent back
	return e
}

func (c *completion) addChunk(chunk openai.ChatCompletionChunk, onText func(string)) {
	c.setUsage(chunk.Usage)
	if len(chunk.Choices) == 0 {
		return
	}
	choice := chunk.Choices[0]
	if text := choice.Delta.Content + choice.Delta.Refusal; text != "" {
		c.Text += text
		onText(text)
	}
	c.reasoning += extrasOf(choice.Delta.RawJSON()).Reasoning
	for _, delta := range choice.Delta.ToolCalls {
		i, ok := c.open[delta.Index]
		if !ok || delta.ID != "" && delta.ID != c.Calls[i].ID {
			i = len(c.Calls)
			c.open[delta.Index], c.Calls = i, append(c.Calls, model.Call{ID: delta.ID})
		}
		c.Calls[i].Name = cmp.Or(c.Calls[i].Name, delta.Function.Name)
		c.Calls[i].Arguments = append(c.Calls[i].Arguments, delta.Function.Arguments...)
		if signed := extrasOf(delta.RawJSON()).Signature; signed != nil {
			c.signatures[i] = signed
		}
	}
	if choice.FinishReason != "" {
		c.finish(choice.FinishReason)
	}
}

func (c *completion) setWhole(whole openai.ChatCompletion) {
	c.setUsage(whole.Usage)
	if len(whole.Choices) == 0 {
		return
	}
	message := whole.Choices[0].Message
	c.Text, c.reasoning = message.Content+message.Refusal, extrasOf(message.RawJSON()).Reasoning
	for i, call := range message.ToolCalls {
		c.signatures[i] = extrasOf(call.RawJSON()).Signature
		c.Calls = append(c.Calls, model.Call{ID: call.ID, Name: call.Function.Name, Arguments: json.RawMessage(call.Function.Arguments)})
	}
	c.finish(whole.Choices[0].FinishReason)
}

func (c *completion) setUsage(usage openai.CompletionUsage) {
	if cached := usage.PromptTokensDetails.CachedTokens; usage.PromptTokens > 0 {
		c.Usage = model.Usage{Input: usage.PromptTokens - cached, Cached: cached, Output: usage.CompletionTokens}
	}
}

func (c *completion) finish(reason string) {
	c.finished = true
	switch reason {
	case "length":
		c.Stop = model.TooLong
	case "content_filter":
		c.Stop = model.Refused
	}
}
