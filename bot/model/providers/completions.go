package providers

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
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

func (e endpoint) openAIOptions() []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(e.url), option.WithAPIKey(e.key), option.WithMaxRetries(retries)}
}

func (e endpoint) openAIError(response *http.Response, err error) error {
	if response == nil || response.StatusCode < http.StatusBadRequest {
		return e.broken(response, err)
	}
	refused := new(openai.Error)
	errors.As(err, &refused)
	return e.refusal(response.StatusCode, cmp.Or(refused.Message, refused.RawJSON()))
}

// function is a tool as both of OpenAI's APIs take it. The SDK's own types would round a schema's large integers.
type function struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // false: few MCP schemas keep to the strict subset
}

func functionJSON(kind string, tool model.Tool) json.RawMessage {
	encoded, _ := json.Marshal(function{Type: kind, Name: tool.Name, Description: tool.Description, Parameters: objectSchema(tool.Schema)})
	return encoded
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
	var got completion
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
	for i := range got.Calls {
		call := &got.Calls[i]
		if call.ID == "" {
			call.ID = "call_" + rand.Text()
		}
		arguments := string(call.Arguments)
		if !json.Valid(call.Arguments) {
			arguments = "{}" // servers that parse the history would refuse every later request
		}
		echo.ToolCalls = append(echo.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID:       call.ID,
				Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: arguments},
			},
		})
	}
	c.add(openai.ChatCompletionMessageParamUnion{OfAssistant: &echo})
	return got.Reply, nil
}

// completion gathers a reply. The SDK's accumulator will not do: it joins the calls of servers that give them all index 0.
type completion struct {
	model.Reply
	finished bool
	open     map[int64]int // for an index in the stream, the call that it continues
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
	if c.open == nil {
		c.open = map[int64]int{}
	}
	for _, delta := range choice.Delta.ToolCalls {
		i, ok := c.open[delta.Index]
		if !ok || delta.ID != "" && delta.ID != c.Calls[i].ID {
			i = len(c.Calls)
			c.open[delta.Index], c.Calls = i, append(c.Calls, model.Call{ID: delta.ID})
		}
		c.Calls[i].Name = cmp.Or(c.Calls[i].Name, delta.Function.Name)
		c.Calls[i].Arguments = append(c.Calls[i].Arguments, delta.Function.Arguments...)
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
	c.Text = message.Content + message.Refusal
	for _, call := range message.ToolCalls {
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
