package providers

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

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
	Type        string         `json:"type,omitempty"`
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  map[string]any `json:"parameters"`
	Strict      bool           `json:"strict"` // false: few MCP schemas keep to the strict subset
}

func functionJSON(kind string, tool model.Tool) json.RawMessage {
	return encode(function{Type: kind, Name: tool.Name, Description: tool.Description, Parameters: objectSchema(tool.Schema)})
}
