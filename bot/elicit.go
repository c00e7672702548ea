package bot

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/slack-go/slack"
)

// maxButtons is the most choices that are shown as buttons rather than in a form.
const maxButtons = 5

// elicit puts a backend's question to the asker: as buttons if one press can answer it, else as a form.
func (t *turn) elicit(ctx context.Context, question *mcp.ElicitParams) (*mcp.ElicitResult, error) {
	form, err := newForm(question.RequestedSchema)
	if err != nil {
		return nil, err
	}
	message := clip(question.Message, sectionBytes)
	p := prompt{summary: "A tool has a question for you.", blocks: []slack.Block{t.addressed("a tool asks:")}}
	if strings.TrimSpace(message) != "" {
		p.blocks = append(p.blocks, sections(message, "")...)
	}
	answers := map[string]map[string]any{} // by the button that gives them
	switch {
	case len(form.fields) == 0:
		p.buttons, answers["accept"] = []button{{"accept", "Accept", slack.StylePrimary}}, map[string]any{}
	case len(form.fields) == 1 && form.fields[0].fitsButtons():
		field := form.fields[0]
		p.blocks = append(p.blocks, aside(clip(strings.TrimSpace(field.label()+" "+field.schema.Description), 500)))
		for i, choice := range field.choices {
			action := "choice-" + strconv.Itoa(i)
			p.buttons, answers[action] = append(p.buttons, button{action, choice.label, ""}), map[string]any{field.name: choice.value}
		}
	default:
		p.buttons = []button{{"open", "Answer", slack.StylePrimary}}
	}
	p.buttons = append(p.buttons, button{"decline", "Decline", slack.StyleDanger})

	result := &mcp.ElicitResult{Action: "accept"}
	p.decide = func(id string, i interaction) string {
		var err error
		switch action := i.action(); {
		case action == "decline":
			result.Action, result.Content = "decline", nil
			return "Declined."
		case action == "open":
			err = t.slack.OpenView(ctx, i.TriggerID, form.view(id, message))
		case answers[action] != nil:
			result.Content = answers[action]
			return "Answered."
		case i.Type == "view_submission":
			if result.Content, err = form.read(i.View.State.Values); err == nil {
				return "Answered."
			}
		}
		if err != nil {
			t.tell(func(ctx context.Context) error {
				return t.slack.Whisper(ctx, t.thread, t.asker.user, fmt.Sprintf("That did not work: %s. Press Answer to try again.", clip(err.Error(), 500)))
			})
		}
		return ""
	}
	if t.put(ctx, p) != nil {
		return &mcp.ElicitResult{Action: "cancel"}, nil
	}
	return result, nil
}

// convert copies a value of one type into another, by way of JSON.
func convert(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}
