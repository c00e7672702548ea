package hooks

import (
	"os"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestMain(m *testing.M) { os.Exit(mcptest.Run(m)) }
