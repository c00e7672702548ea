package bot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	_ "golang.org/x/image/webp" // for image.DecodeConfig

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// An image past one of these limits would fail the whole request.
const (
	maxImageBytes     = 3_750_000 // 5 MB in base64
	maxImageSide      = 8000
	maxTurnImages     = 20 // past that, Anthropic refuses any that has a side over 2000
	maxTurnImageBytes = 18_000_000
)

// result returns a tool's result as a model can take it, and says what it leaves out.
func (t *turn) result(from *mcp.CallToolResult) model.Result {
	result := model.Result{IsError: from.IsError}
	var texts []string
	addData := func(mimeType string, data []byte) {
		if picture, err := t.images.admit(data); err == nil {
			result.Images = append(result.Images, picture)
		} else {
			texts = append(texts, fmt.Sprintf("[Left out: %s, %d bytes, as %v.]", mimeType, len(data), err))
		}
	}
	for _, content := range from.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			addData(c.MIMEType, c.Data)
		case *mcp.AudioContent:
			addData(c.MIMEType, c.Data)
		case *mcp.ResourceLink:
			texts = append(texts, fmt.Sprintf("[%s](%s) %s", c.Name, c.URI, c.Description))
		case *mcp.EmbeddedResource:
			if r := c.Resource; r != nil && len(r.Blob) > 0 {
				addData(r.MIMEType, r.Blob)
			} else if r != nil {
				texts = append(texts, r.URI+":\n"+r.Text)
			}
		}
	}
	switch text := strings.Join(texts, "\n"); {
	case strings.TrimSpace(text) != "":
		result.Text = text
	case len(result.Images) > 0:
		result.Text = "(an image)"
	case from.StructuredContent != nil:
		encoded, _ := json.Marshal(from.StructuredContent) // it came from JSON
		result.Text = string(encoded)
	default:
		result.Text = "(no output)"
	}
	result.Text = clip(result.Text, t.settings.Load().MaxResultSize)
	return result
}

// images counts what a turn has given to the model, which every later request holds again.
type images struct {
	mu           sync.Mutex
	count, bytes int
}

// admit goes by the bytes, since providers refuse an image that is broken or whose stated type is wrong.
func (i *images) admit(data []byte) (model.Image, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case err != nil:
		return model.Image{}, errors.New("a model takes only PNG, JPEG, GIF and WebP")
	case len(data) > maxImageBytes || max(size.Width, size.Height) > maxImageSide:
		return model.Image{}, fmt.Errorf("an image may have %d bytes and %d pixels a side; get a smaller one", maxImageBytes, maxImageSide)
	case i.count >= maxTurnImages || i.bytes+len(data) > maxTurnImageBytes:
		return model.Image{}, fmt.Errorf("one question may have %d images of %d bytes in all; a new question starts again", maxTurnImages, maxTurnImageBytes)
	}
	i.count, i.bytes = i.count+1, i.bytes+len(data)
	return model.Image{MIMEType: "image/" + format, Data: data}, nil
}
