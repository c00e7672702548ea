package bot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/bot/model"
)

// An image past one of these limits would fail the whole request.
const (
	maxImageBytes     = 3_750_000 // 5 MB in base64
	maxImageSide      = 8000
	maxTurnImageBytes = 18_000_000
)

// result returns a tool's result as a model can take it, and says what it leaves out.
func (t *turn) result(from *mcp.CallToolResult) model.Result {
	result := model.Result{IsError: from.IsError}
	var texts []string
	addData := func(mimeType string, data []byte) {
		if picture, ok := t.image(data); ok {
			result.Images = append(result.Images, picture)
		} else {
			texts = append(texts, fmt.Sprintf("[Left out, as a model cannot take its type or size: %s, %d bytes.]", mimeType, len(data)))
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

// image goes by the bytes, since providers refuse an image whose stated type is wrong.
func (t *turn) image(data []byte) (model.Image, bool) {
	picture := model.Image{MIMEType: http.DetectContentType(data), Data: data}
	size, _, _ := image.DecodeConfig(bytes.NewReader(data)) // zero for WebP
	return picture, slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, picture.MIMEType) &&
		len(data) <= maxImageBytes && max(size.Width, size.Height) <= maxImageSide &&
		t.imageBytes.Add(int64(len(data))) <= maxTurnImageBytes
}
