package slackapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An element is any node of Block Kit: a block, an element, a text object, or a bare string or number where one of those may stand.
type element struct {
	literal string

	Type        string      `json:"type"`
	Text        *element    `json:"text"`
	Title       *element    `json:"title"`
	Label       *element    `json:"label"`
	Body        *element    `json:"body"`
	Description *element    `json:"description"`
	Accessory   *element    `json:"accessory"`
	Elements    []element   `json:"elements"`
	Fields      []element   `json:"fields"`
	Rows        [][]element `json:"rows"`
	AltText     string      `json:"alt_text"`
	URL         string      `json:"url"`
	Name        string      `json:"name"`
	Range       string      `json:"range"`
	Fallback    string      `json:"fallback"`
	UserID      string      `json:"user_id"`
	ChannelID   string      `json:"channel_id"`
	UsergroupID string      `json:"usergroup_id"`
}

func (e *element) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type members element
	switch decoder.PeekKind() {
	case '{':
		return json.UnmarshalDecode(decoder, (*members)(e))
	case '[', 'n':
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	e.literal = token.String()
	return err
}

type attachment struct {
	Pretext    string    `json:"pretext"`
	AuthorName string    `json:"author_name"`
	Title      string    `json:"title"`
	TitleLink  string    `json:"title_link"`
	Text       string    `json:"text"`
	Fallback   string    `json:"fallback"`
	Blocks     []element `json:"blocks"`
	Fields     []struct {
		Title element `json:"title"`
		Value element `json:"value"`
	} `json:"fields"`
}

// Markup returns all that a message says, in its text, blocks, attachments and files, as one text in Slack's own markup.
func (m Message) Markup() string {
	text, blocks := m.Text, m.Blocks
	if text != "" && m.BotID == "" { // a person's rich text repeats the text
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(block element) bool { return block.Type == "rich_text" })
	}
	body := joinElements(blocks, "\n")
	if body != "" && strings.Contains(letters(body), letters(text)) {
		text = ""
	}
	parts := []string{text, body}
	for _, a := range m.Attachments {
		parts = append(parts, a.markup())
	}
	for _, f := range m.Files {
		parts = append(parts, escape("[file: "+join(", ", cmp.Or(f.Name, f.Title, "unnamed"), cmp.Or(f.Mimetype, f.Filetype))+"]"))
	}
	return join("\n", parts...)
}

func (a attachment) markup() string {
	parts := []string{a.Pretext, link(a.TitleLink, a.Title), a.Text}
	for _, field := range a.Fields {
		parts = append(parts, join(": ", field.Title.markup(), field.Value.markup()))
	}
	parts = append(parts, joinElements(a.Blocks, "\n"))
	return join(": ", a.AuthorName, cmp.Or(join("\n", parts...), a.Fallback))
}

func (e *element) markup() string {
	if e == nil {
		return ""
	}
	switch e.Type {
	case "text", "raw_text":
		return escape(e.Text.markup())
	case "plain_text":
		return strings.ReplaceAll(e.Text.markup(), "<", "&lt;")
	case "link":
		return link(e.URL, escape(e.Text.markup()))
	case "user":
		return "<@" + e.UserID + ">"
	case "channel":
		return "<#" + e.ChannelID + ">"
	case "usergroup":
		return "<!subteam^" + e.UsergroupID + ">"
	case "broadcast":
		return "<!" + e.Range + ">"
	case "emoji":
		return ":" + e.Name + ":"
	case "date":
		return escape(e.Fallback)
	case "image":
		return fmt.Sprintf("[image: %s]", escape(e.AltText))
	case "button":
		return fmt.Sprintf("[button: %s]", link(e.URL, e.Text.markup()))
	case "rich_text_section":
		return joinElements(e.Elements, "")
	case "rich_text_quote":
		return "&gt; " + joinElements(e.Elements, "")
	case "rich_text_preformatted":
		return "```\n" + joinElements(e.Elements, "") + "\n```"
	case "rich_text_list":
		return "• " + joinElements(e.Elements, "\n• ")
	case "context", "actions":
		return joinElements(e.Elements, " ")
	}
	parts := []string{e.literal, e.Title.markup(), e.Label.markup(), e.Text.markup(), e.Body.markup(), e.Description.markup(),
		joinElements(e.Fields, "\n"), joinElements(e.Elements, "\n"), e.Accessory.markup()}
	for _, row := range e.Rows {
		cells := make([]string, len(row))
		for i := range row {
			cells[i] = row[i].markup()
		}
		parts = append(parts, strings.Join(cells, " | "))
	}
	return join("\n", parts...)
}

func joinElements(elements []element, separator string) string {
	parts := make([]string, len(elements))
	for i := range elements {
		parts[i] = elements[i].markup()
	}
	return join(separator, parts...)
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func link(address, label string) string {
	if address == "" {
		return label
	}
	return "<" + join("|", escape(address), strings.ReplaceAll(label, ">", "&gt;")) + ">"
}

func escape(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;")
}

// letters drops spacing and formatting, so that two forms of one text compare equal.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("*_~`", r) {
			return -1
		}
		return r
	}, text)
}
