package bundled_test

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
	"github.com/socratic-shell/socratic-shell/backends/bundled/bundledtest"
)

func TestPanicFailsOnlyItsOwnCall(t *testing.T) {
	server := bundled.NewServer("test", "")
	bundled.AddTool(server, &mcp.Tool{Name: "fall"}, func(context.Context, struct{}) (*strings.Builder, error) { panic("a bug") })
	client := bundledtest.Connect(t, server)
	for range 2 {
		if text := client.Fail("fall", struct{}{}); !strings.Contains(text, "a fault of its own") {
			t.Errorf("the call gave %q", text)
		}
	}
}
