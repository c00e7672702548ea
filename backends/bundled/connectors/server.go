package connectors

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize/english"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/backends/bundled"
)

// targetsShown is how many targets of each connector one result holds.
const targetsShown = 500

// A Connector is a service to which messages can be sent.
type Connector interface {
	// ID names the connector in results.
	ID() string
	// Discover lists where it can send. With an error it returns the targets that it did find.
	Discover(ctx context.Context) ([]Target, error)
}

// A Target is somewhere that a connector can send.
type Target struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Note string `json:"note,omitempty"`
}

// NewServer returns a server whose list_channels covers the connectors. A connector's own tools are added to it afterwards.
func NewServer(connectors ...Connector) *mcp.Server {
	server := bundled.NewServer("connectors", "Sends messages as a bot. list_channels shows where.")
	bundled.AddTool(server, &mcp.Tool{
		Name:        "list_channels",
		Description: "List the channels that the bot can send to, from every connector, with their IDs.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, func(ctx context.Context, in listArgs) (listing, error) { return list(ctx, connectors, in) })
	return server
}

type listArgs struct {
	Filter string `json:"filter,omitempty" jsonschema:"Only those with this text in their name"`
	Offset uint   `json:"offset,omitempty" jsonschema:"How many of each connector's to skip, to go on after a cut"`
}

type listing struct {
	Connectors []discovery `json:"connectors"`
}

type discovery struct {
	ID      string   `json:"id"`
	Targets []Target `json:"targets"`
	Cut     string   `json:"cut,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// list asks all connectors at once. It fails only if every one of them fails with nothing to show.
func list(ctx context.Context, connectors []Connector, in listArgs) (listing, error) {
	out := listing{make([]discovery, len(connectors))}
	var group sync.WaitGroup
	for i, connector := range connectors {
		group.Go(func() { out.Connectors[i] = discover(ctx, connector, in) })
	}
	group.Wait()
	if !slices.ContainsFunc(out.Connectors, func(d discovery) bool { return d.Error == "" || len(d.Targets) > 0 }) {
		return out, errors.New(out.String())
	}
	return out, nil
}

func discover(ctx context.Context, connector Connector, in listArgs) discovery {
	d := discovery{ID: connector.ID(), Targets: []Target{}}
	targets, err := connector.Discover(ctx)
	if err != nil {
		d.Error = err.Error()
	}
	filter, matched := strings.ToLower(strings.TrimSpace(in.Filter)), uint(0)
	for _, target := range targets {
		if strings.Contains(strings.ToLower(target.Name), filter) {
			if matched++; matched > in.Offset && len(d.Targets) < targetsShown {
				d.Targets = append(d.Targets, target)
			}
		}
	}
	if next := in.Offset + targetsShown; matched > next {
		d.Cut = fmt.Sprintf("%d more are not shown; call list_channels again with offset %d, or with a filter", matched-next, next)
	}
	return d
}

func (l listing) String() string {
	var lines []string
	for _, d := range l.Connectors {
		switch {
		case d.Error == "":
			lines = append(lines, d.ID+": "+english.Plural(len(d.Targets), "channel", ""))
		case len(d.Targets) == 0:
			lines = append(lines, d.ID+" failed: "+d.Error)
		default:
			lines = append(lines, d.ID+" is incomplete: "+d.Error)
		}
		for _, target := range d.Targets {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", target.Name, target.ID, target.Note)))
		}
		if d.Cut != "" {
			lines = append(lines, d.Cut)
		}
	}
	return strings.Join(lines, "\n")
}
