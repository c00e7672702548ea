package bot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/slack-go/slack"
)

// Slack's limits on a form.
const (
	maxFields  = 90
	maxChoices = 100
)

// inputID names the one element of each input block. The block is named by its field's place.
const inputID = "value"

// form is the flat object that a backend's question asks for.
type form struct {
	schema jsonschema.Schema
	fields []field // the required ones first
}

type field struct {
	name     string
	schema   *jsonschema.Schema
	required bool
	choices  []choice // none if it is typed in
}

type choice struct {
	value any
	label string
}

// inputState is what a person put into one input.
type inputState struct {
	Value    string        `json:"value"`
	Date     string        `json:"selected_date"`
	Option   optionState   `json:"selected_option"`
	Multiple []optionState `json:"selected_options"`
}

type optionState struct{ Value string }

func newForm(schema any) (*form, error) {
	f := new(form)
	if schema != nil {
		if err := convert(schema, &f.schema); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Concat(f.schema.Required, slices.Sorted(maps.Keys(f.schema.Properties))) {
		property := f.schema.Properties[name]
		if property == nil || slices.ContainsFunc(f.fields, func(known field) bool { return known.name == name }) {
			continue
		}
		next := field{name, property, slices.Contains(f.schema.Required, name), choicesOf(property)}
		if f.fields = append(f.fields, next); len(f.fields) > maxFields || len(next.choices) > maxChoices {
			return nil, fmt.Errorf("a form in Slack has at most %d fields of at most %d choices", maxFields, maxChoices)
		}
	}
	return f, nil
}

func choicesOf(schema *jsonschema.Schema) (choices []choice) {
	if schema.Type == "boolean" {
		return []choice{{true, "Yes"}, {false, "No"}}
	}
	schema = cmp.Or(schema.Items, schema)
	labels, _ := schema.Extra["enumNames"].([]any)
	if len(labels) != len(schema.Enum) {
		labels = schema.Enum
	}
	for i, value := range schema.Enum {
		choices = append(choices, choice{value, fmt.Sprint(labels[i])})
	}
	for _, option := range slices.Concat(schema.OneOf, schema.AnyOf) {
		if option != nil && option.Const != nil {
			choices = append(choices, choice{*option.Const, cmp.Or(option.Title, fmt.Sprint(*option.Const))})
		}
	}
	return choices
}

func (f field) label() string { return cmp.Or(f.schema.Title, f.name) }

func (f field) fitsButtons() bool {
	return f.schema.Type != "array" && len(f.choices) > 0 && len(f.choices) <= maxButtons
}

func (f *form) view(prompt, message string) slack.ModalViewRequest {
	blocks := []slack.Block{slack.NewSectionBlock(plain(message, sectionBytes), nil, nil)}
	for i, field := range f.fields {
		block := slack.NewInputBlock(strconv.Itoa(i), plain(field.label(), 150), nil, field.input())
		if block.Optional = !field.required; field.schema.Description != "" {
			block.Hint = plain(field.schema.Description, 1000)
		}
		blocks = append(blocks, block)
	}
	return slack.ModalViewRequest{
		Type: slack.VTModal, CallbackID: "question", PrivateMetadata: prompt, Blocks: slack.Blocks{BlockSet: blocks},
		Title: plain("A tool asks", 24), Submit: plain("Send", 24), Close: plain("Close", 24),
	}
}

func (f field) input() slack.BlockElement {
	var byDefault any
	_ = json.Unmarshal(f.schema.Default, &byDefault) // nil if there is none
	var options, chosen []*slack.OptionBlockObject
	for i, choice := range f.choices {
		options = append(options, slack.NewOptionBlockObject(strconv.Itoa(i), plain(choice.label, 75), nil))
		several, _ := byDefault.([]any)
		if slices.ContainsFunc(append(several, byDefault), func(value any) bool { return fmt.Sprint(value) == fmt.Sprint(choice.value) }) {
			chosen = append(chosen, options[i])
		}
	}
	text, _ := byDefault.(string)
	switch kind := f.schema.Type; {
	case len(options) > 0 && kind == "array":
		return slack.NewOptionsMultiSelectBlockElement(slack.MultiOptTypeStatic, nil, inputID, options...).WithInitialOptions(chosen...)
	case len(options) > 0:
		return slack.NewOptionsSelectBlockElement(slack.OptTypeStatic, nil, inputID, options...).WithInitialOption(cmp.Or(chosen...))
	case kind == "number" || kind == "integer":
		return slack.NewNumberInputBlockElement(nil, inputID, kind == "number").WithInitialValue(string(f.schema.Default))
	case f.schema.Format == "date":
		return &slack.DatePickerBlockElement{Type: slack.METDatepicker, ActionID: inputID, InitialDate: text}
	}
	return slack.NewPlainTextInputBlockElement(nil, inputID).WithInitialValue(text)
}

// read returns what was put into the form, if the schema allows it.
func (f *form) read(inputs map[string]map[string]inputState) (map[string]any, error) {
	content := map[string]any{}
	for i, field := range f.fields {
		if value := field.read(inputs[strconv.Itoa(i)][inputID]); value != nil {
			content[field.name] = value
		}
	}
	f.schema.Schema = ""
	resolved, err := f.schema.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return content, resolved.Validate(content)
}

// read returns nil for an input that was left empty.
func (f field) read(state inputState) any {
	var chosen []any
	for _, option := range append(state.Multiple, state.Option) {
		if i, err := strconv.Atoi(option.Value); err == nil && i >= 0 && i < len(f.choices) {
			chosen = append(chosen, f.choices[i].value)
		}
	}
	text := cmp.Or(state.Value, state.Date)
	number, notNumber := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch kind := f.schema.Type; {
	case len(chosen) > 0 && kind == "array":
		return chosen
	case len(chosen) > 0:
		return chosen[0]
	case text == "":
		return nil
	case notNumber == nil && (kind == "number" || kind == "integer"):
		return number
	}
	return text
}
