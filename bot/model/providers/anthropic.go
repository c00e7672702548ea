package providers

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// anthropicModel speaks the Messages API.
type anthropicModel struct {
	endpoint
	service anthropic.MessageService
}

func newAnthropic(at endpoint) *anthropicModel {
	// The bot traces its requests itself, alike for every provider.
	return &anthropicModel{at, anthropic.NewMessageService(
		option.WithBaseURL(at.url), option.WithAPIKey(at.key), option.WithMaxRetries(retries), option.WithoutOpenTelemetry())}
}

func (m *anthropicModel) Start(p model.Prompt) model.Chat {
	// Every thread shares the mark after the system prompt. The one at the top level moves on with each round.
	cached := anthropic.NewCacheControlEphemeralParam()
	c := &anthropicChat{anthropicModel: m, params: anthropic.MessageNewParams{
		Model:        m.model,
		MaxTokens:    m.maxTokens,
		System:       []anthropic.TextBlockParam{{Text: p.System, CacheControl: cached}},
		CacheControl: cached,
	}}
	for _, tool := range p.Tools {
		c.params.Tools = append(c.params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](encode(withPlainNames(objectSchema(tool.Schema)))),
		}})
	}
	for _, message := range p.History {
		if message.FromModel {
			c.add(anthropic.NewAssistantMessage(anthropic.NewTextBlock(message.Text)))
		} else {
			c.Say(message.Text)
		}
	}
	return c
}

type anthropicChat struct {
	*anthropicModel
	params anthropic.MessageNewParams
}

func (c *anthropicChat) add(message anthropic.MessageParam) {
	c.params.Messages = append(c.params.Messages, message)
}

func (c *anthropicChat) Say(text string) {
	c.add(anthropic.NewUserMessage(anthropic.NewTextBlock(text)))
}

func (c *anthropicChat) Answer(results []model.Result) {
	blocks := make([]anthropic.ContentBlockParamUnion, len(results))
	for i, result := range results {
		block := &anthropic.ToolResultBlockParam{ToolUseID: result.Call.ID}
		block.Content = append(block.Content, anthropic.ToolResultBlockParamContentUnion{OfText: &anthropic.TextBlockParam{Text: result.Text}})
		if result.IsError {
			block.IsError = anthropic.Bool(true)
			result.Images = nil // the API takes only text in an error
		}
		for _, image := range result.Images {
			encoded := anthropic.NewImageBlockBase64(image.MIMEType, base64.StdEncoding.EncodeToString(image.Data))
			block.Content = append(block.Content, anthropic.ToolResultBlockParamContentUnion{OfImage: encoded.OfImage})
		}
		blocks[i].OfToolResult = block
	}
	c.add(anthropic.NewUserMessage(blocks...))
}

func (c *anthropicChat) Next(ctx context.Context, onText func(string)) (model.Reply, error) {
	message, err := c.receive(ctx, onText)
	if err != nil {
		return model.Reply{}, err
	}
	reply := model.Reply{Stop: anthropicStops[message.StopReason], Usage: model.Usage{
		Input:  message.Usage.InputTokens + message.Usage.CacheCreationInputTokens,
		Cached: message.Usage.CacheReadInputTokens,
		Output: message.Usage.OutputTokens,
	}}
	var echo []anthropic.ContentBlockParamUnion
	for _, block := range message.Content {
		switch block.Type {
		case "text":
			reply.Text += block.Text
			if strings.TrimSpace(block.Text) == "" {
				continue // the API writes blank text, and refuses to read it
			}
		case "tool_use":
			reply.Calls = append(reply.Calls, model.Call{ID: block.ID, Name: block.Name, Arguments: block.Input})
		}
		echo = append(echo, block.ToParam())
	}
	if len(echo) > 0 {
		c.add(anthropic.NewAssistantMessage(echo...))
	}
	return reply, nil
}

var anthropicStops = map[anthropic.StopReason]model.Stop{
	anthropic.StopReasonPauseTurn:                  model.Paused,
	anthropic.StopReasonMaxTokens:                  model.TooLong,
	anthropic.StopReasonModelContextWindowExceeded: model.ContextFull,
	anthropic.StopReasonRefusal:                    model.Refused,
	anthropic.StopReasonSchemaEnforcementFailed:    model.Malformed,
}

func (c *anthropicChat) receive(ctx context.Context, onText func(string)) (message anthropic.Message, err error) {
	var response *http.Response
	stream := c.service.NewStreaming(ctx, c.params, option.WithResponseInto(&response))
	defer stream.Close()
	if isWhole(response) {
		err = json.NewDecoder(response.Body).Decode(&message)
	} else {
		for err == nil && stream.Next() {
			event := stream.Current()
			if err = message.Accumulate(event); event.Delta.Type == "text_delta" {
				onText(event.Delta.Text)
			}
		}
		err = errors.Join(err, stream.Err())
	}
	var refused *anthropic.Error
	if errors.As(err, &refused) && refused.StatusCode >= http.StatusBadRequest {
		return message, c.refusal(refused.StatusCode, refused.Message)
	}
	if err != nil || message.StopReason == "" {
		return message, c.broken(response, err)
	}
	return message, nil
}
