package bot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/sync/errgroup"

	"github.com/socratic-shell/socratic-shell/bot/model"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// maxParallel is how many of a round's calls run at once.
const maxParallel = 16

// A denial is a call that was not let through.
type denial string

func (d denial) Error() string { return string(d) }

// call is a request to run a tool, once it is known which. A search mode's caller has been taken off.
type call struct {
	tool      *tool
	arguments json.RawMessage // an object
	err       error           // why it cannot run; then tool may be nil
}

// runCalls returns a result for each call. Read-only ones run side by side; any other runs alone, in its place.
func (t *turn) runCalls(ctx context.Context, asked []model.Call) []model.Result {
	results := make([]model.Result, len(asked))
	var readers errgroup.Group
	readers.SetLimit(maxParallel)
	for i, request := range asked {
		c := t.resolve(ctx, request, t.settings.Load().ToolCalls == "text")
		run := func() error {
			results[i] = t.runCall(ctx, c)
			results[i].Call = request
			return nil
		}
		if c.err != nil || c.tool.readOnly {
			readers.Go(run)
		} else {
			_ = readers.Wait()
			_ = run()
		}
	}
	_ = readers.Wait()
	return results
}

// resolve finds the tool that a request means. Arguments that were written as free text are checked against its schema.
func (t *turn) resolve(ctx context.Context, request model.Call, freeText bool) call {
	var c call
	if c.arguments, c.err = objectOf(request.Arguments); c.err != nil {
		return c
	}
	name := request.Name
	if name == catalog.AnyCaller || name == catalog.ReadOnlyCaller {
		var inner innerCall
		if json.Unmarshal(c.arguments, &inner) != nil || inner.Name == "" {
			return call{err: fmt.Errorf(`%s takes {"name": TOOL, "arguments": {…}}`, name)}
		}
		name = inner.Name
		if c.arguments, c.err = objectOf(inner.Arguments); c.err != nil {
			return c
		}
	}
	if c.tool, c.err = t.find(ctx, name); c.err != nil {
		return c
	}
	switch c.err = t.permit(c.tool); {
	case c.err != nil:
	case request.Name == catalog.ReadOnlyCaller && !c.tool.readOnly:
		c.err = fmt.Errorf("%s is not read-only; call it with %s", name, catalog.AnyCaller)
	case freeText || c.tool.run != nil:
		c.err = c.tool.check(c.arguments)
	}
	return c
}

func objectOf(arguments json.RawMessage) (json.RawMessage, error) {
	var quoted string // models often give JSON as a string
	if json.Unmarshal(arguments, &quoted) == nil {
		arguments = json.RawMessage(quoted)
	}
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 || string(arguments) == "null" {
		return json.RawMessage("{}"), nil
	}
	if err := json.Unmarshal(arguments, new(map[string]json.RawMessage)); err != nil {
		return nil, fmt.Errorf("the arguments must be one JSON object: %w", err)
	}
	return arguments, nil
}

func (t *turn) permit(tool *tool) error {
	switch settings := t.settings.Load(); {
	case t.asker.mayUse(settings, tool):
		return nil
	case !t.asker.isMember:
		return denial("not allowed: only those known to be full members of this workspace may use tools")
	case tool.forAdmins && !t.asker.isAdmin(settings):
		return denial("not allowed: " + tool.Name + " is only for the admins listed in the bot's config")
	}
	return denial("not allowed: this person may not use " + tool.Name + " here")
}

// runCall is the only way to a tool. Any failure becomes a result.
func (t *turn) runCall(ctx context.Context, c call) model.Result {
	began, name := time.Now(), "unknown"
	if c.tool != nil {
		name = c.tool.Name
	}
	ctx, span := t.Tracer.Start(ctx, "execute_tool "+name, trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attribute.String("gen_ai.tool.name", name)))
	defer span.End()
	result, err := t.execute(ctx, c)
	if err != nil {
		result = model.Result{Text: clip(err.Error(), 8000), IsError: true}
	}
	outcome := "ok"
	if _, denied := errors.AsType[denial](err); denied {
		outcome = "denied"
	} else if result.IsError {
		outcome = "error"
		span.SetStatus(codes.Error, "the tool failed")
	}
	t.metrics.calls.WithLabelValues(name, outcome).Observe(time.Since(began).Seconds())
	t.Log.Info("call", "tool", name, "user", t.asker.user, "channel", t.asker.channel, "outcome", outcome)
	return result
}

func (t *turn) execute(ctx context.Context, c call) (result model.Result, err error) {
	defer t.survive(&err)
	if c.err != nil {
		return result, c.err
	}
	if needsApproval(t.settings.Load(), c.tool) {
		if err := t.approve(ctx, "run `"+c.tool.Name+"` with these arguments", c.arguments); err != nil {
			return result, err
		}
	}
	// The wait for this call's place or its approval may have been long.
	if err := errors.Join(context.Cause(ctx), t.permit(c.tool)); err != nil {
		return result, err
	}
	if !c.tool.forAdmins { // which waits for a person
		defer t.reply.progress.using(c.tool.Name)()
	}
	if c.tool.run != nil {
		result.Text, err = c.tool.run(ctx, t, c.arguments)
		return result, err
	}
	var answer *mcp.CallToolResult
	if answer, err = t.router.call(ctx, t, c.tool.Name, c.arguments); err != nil {
		return result, err
	}
	return t.result(answer), nil
}
