package providers

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// responsesModel speaks OpenAI's Responses API.
type responsesModel struct {
	endpoint
	service responses.ResponseService
}

func newResponses(at endpoint) *responsesModel {
	return &responsesModel{at, responses.NewResponseService(at.openAIOptions()...)}
}

func (m *responsesModel) Start(p model.Prompt) model.Chat {
	c := &responsesChat{responsesModel: m, params: responses.ResponseNewParams{
		Model:           m.model,
		Instructions:    openai.String(p.System),
		MaxOutputTokens: openai.Int(m.maxTokens),
		Store:           openai.Bool(false), // so the reasoning of one round travels to the next inside the request
	}}
	if !m.isOpenAI() { // which sends it unasked, and has refused the asking for a model that does not reason
		c.params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	for _, tool := range p.Tools {
		c.params.Tools = append(c.params.Tools, param.Override[responses.ToolUnionParam](functionJSON("function", tool)))
	}
	for _, message := range p.History {
		if message.FromModel {
			c.add(responses.ResponseInputItemParamOfMessage(message.Text, responses.EasyInputMessageRoleAssistant))
		} else {
			c.Say(message.Text)
		}
	}
	return c
}

type responsesChat struct {
	*responsesModel
	params responses.ResponseNewParams
}

func (c *responsesChat) add(item responses.ResponseInputItemUnionParam) {
	c.params.Input.OfInputItemList = append(c.params.Input.OfInputItemList, item)
}

func (c *responsesChat) Say(text string) {
	c.add(responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleUser))
}

func (c *responsesChat) Answer(results []model.Result) {
	for _, result := range results {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(result.Labelled())
		if len(result.Images) > 0 {
			parts := responses.ResponseFunctionCallOutputItemListParam{{OfInputText: &responses.ResponseInputTextContentParam{Text: result.Labelled()}}}
			for _, image := range result.Images {
				address := "data:" + image.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
				parts = append(parts, responses.ResponseFunctionCallOutputItemUnionParam{
					OfInputImage: &responses.ResponseInputImageContentParam{ImageURL: openai.String(address)},
				})
			}
			item = responses.ResponseInputItemParamOfFunctionCallOutput(parts)
		}
		item.OfFunctionCallOutput.CallID = openai.String(result.Call.ID)
		c.add(item)
	}
}

func (c *responsesChat) Next(ctx context.Context, onText func(string)) (model.Reply, error) {
	final, err := c.receive(ctx, onText)
	if err != nil {
		return model.Reply{}, err
	}
	cached := final.Usage.InputTokensDetails.CachedTokens
	reply := model.Reply{Usage: model.Usage{Input: final.Usage.InputTokens - cached, Cached: cached, Output: final.Usage.OutputTokens}}
	switch {
	case final.IncompleteDetails.Reason == "content_filter":
		reply.Stop = model.Refused
	case final.Status == responses.ResponseStatusIncomplete:
		reply.Stop = model.TooLong
	}
	for _, item := range final.Output {
		c.add(param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON())))
		switch item.Type {
		case "function_call":
			reply.Calls = append(reply.Calls, model.Call{ID: item.CallID, Name: item.Name, Arguments: json.RawMessage(item.Arguments.OfString)})
		case "message":
			for _, part := range item.Content {
				reply.Text += part.Text + part.Refusal
			}
		}
	}
	return reply, nil
}

func (c *responsesChat) receive(ctx context.Context, onText func(string)) (responses.Response, error) {
	var response *http.Response
	stream := c.service.NewStreaming(ctx, c.params, option.WithResponseInto(&response))
	defer stream.Close()
	if isWhole(response) {
		var whole responses.Response
		if err := json.NewDecoder(response.Body).Decode(&whole); err != nil || whole.Status == responses.ResponseStatusFailed {
			return whole, c.broken(response, err)
		}
		return whole, nil
	}
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.output_text.delta", "response.refusal.delta":
			onText(event.Delta)
		case "response.completed", "response.incomplete":
			return event.Response, nil
		case "response.failed", "error":
			return event.Response, c.broken(response, errors.New(event.Message+event.Response.Error.Message))
		}
	}
	return responses.Response{}, c.openAIError(response, stream.Err())
}
