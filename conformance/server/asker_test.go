package server

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// askingTools send their client a request, which no modern server can. So that a legacy client still meets the questions
// of a modern backend, the test binary stands before the server and runs these as a modern one would.
var askingTools = []string{"test_sampling", "test_elicitation", "test_elicitation_sep1034_defaults", "test_elicitation_sep1330_enums"}

// serveAsker passes stdio on to the program at path, but for calls of the askingTools.
func serveAsker(path string) error {
	ctx := context.Background()
	server := mcp.NewServer(&mcp.Implementation{Name: "asker", Version: "1"}, nil)
	for _, name := range askingTools {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return replay(ctx, path, call.Params)
			})
	}
	near, far := mcp.NewInMemoryTransports()
	go func() { _ = server.Run(ctx, far) }()
	asker, askerErr := near.Connect(ctx)
	original, originalErr := (&mcp.CommandTransport{Command: exec.Command(path)}).Connect(ctx)
	router, routerErr := (&mcp.StdioTransport{}).Connect(ctx)
	if err := errors.Join(askerErr, originalErr, routerErr); err != nil {
		return err
	}
	toRouter := func(jsonrpc.Message) mcp.Connection { return router }
	go relay(ctx, asker, toRouter)
	go relay(ctx, original, toRouter)
	relay(ctx, router, func(m jsonrpc.Message) mcp.Connection {
		var params struct{ Name string }
		if request, ok := m.(*jsonrpc.Request); ok && json.Unmarshal(request.Params, &params) == nil && slices.Contains(askingTools, params.Name) {
			return asker
		}
		return original
	})
	return original.Close()
}

// relay passes messages on until either end fails.
func relay(ctx context.Context, from mcp.Connection, to func(jsonrpc.Message) mcp.Connection) {
	for {
		m, err := from.Read(ctx)
		if err != nil || to(m).Write(ctx, m) != nil {
			return
		}
	}
}

// replay runs the original tool from its start. If the call brings no answer, the tool's question is the result.
func replay(ctx context.Context, path string, call *mcp.CallToolParamsRaw) (*mcp.CallToolResult, error) {
	const key = "question"
	asked := make(chan mcp.InputRequest, 1)
	original, err := connect(ctx, path, func(question mcp.InputRequest) mcp.InputResponse {
		asked <- question
		return call.InputResponses[key]
	})
	if err != nil {
		return nil, err
	}
	defer original.Close()
	result, err := original.CallTool(ctx, &mcp.CallToolParams{Name: call.Name, Arguments: call.Arguments})
	if call.InputResponses[key] == nil && len(asked) > 0 {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{key: <-asked}}, nil
	}
	return result, err
}

// connect starts the program, and is its legacy client.
func connect(ctx context.Context, path string, answer func(mcp.InputRequest) mcp.InputResponse) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "asker", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return answerAs[mcp.ElicitResult](answer(request.Params))
		},
		//nolint:staticcheck // sampling is deprecated, but the suite still tests it
		CreateMessageWithToolsHandler: func(_ context.Context, request *mcp.CreateMessageWithToolsRequest) (*mcp.CreateMessageWithToolsResult, error) {
			return answerAs[mcp.CreateMessageWithToolsResult](answer(request.Params))
		},
	})
	return client.Connect(ctx, &mcp.CommandTransport{Command: exec.Command(path)}, &mcp.ClientSessionOptions{ProtocolVersion: legacy})
}

func answerAs[T any](answer any) (*T, error) {
	if typed, ok := answer.(*T); ok {
		return typed, nil
	}
	return nil, errors.New("the call has brought no answer")
}
