package slacksim

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"
)

// HostedTool is a tool of the MCP server at /mcp.
type HostedTool struct {
	Name        string
	Description string
	ReadOnly    *bool             // its readOnlyHint; nil leaves the annotation out
	Args        map[string]string // its required strings, each with the name that Method has for it
	Method      string            // the Web API method whose answer is the result
	Result      string            // the result when there is no Method
}

func defaultHostedTools() []HostedTool {
	return []HostedTool{
		{
			Name: "slack_search_public", Description: "Searches messages.", ReadOnly: new(true),
			Method: "search.messages", Args: map[string]string{"query": "query"},
		},
		{
			Name: "slack_read_channel", Description: "Reads a channel's newest messages.", ReadOnly: new(true),
			Method: "conversations.history", Args: map[string]string{"channel_id": "channel"},
		},
		{
			Name: "slack_read_thread", Description: "Reads a thread.", ReadOnly: new(true),
			Method: "conversations.replies", Args: map[string]string{"channel_id": "channel", "message_ts": "ts"},
		},
		{
			Name: "slack_send_message", Description: "Sends a message.", ReadOnly: new(false),
			Method: "chat.postMessage", Args: map[string]string{"channel_id": "channel", "message": "text"},
		},
		{
			Name: "slack_create_canvas", Description: "Creates an empty canvas.",
			Method: "canvases.create", Args: map[string]string{"title": "title"},
		},
	}
}

// AddHostedTool adds a tool to the MCP server. It starts with the read-only
// slack_search_public, slack_read_channel and slack_read_thread, the writing
// slack_send_message, and slack_create_canvas, which writes and does not say so.
func (w *Workspace) AddHostedTool(tool HostedTool) {
	defer w.lock()()
	w.hostedTools = append(w.hostedTools, tool)
}

// serveHosted records a tool call as "mcp/<tool>" and anything else by its JSON-RPC method, as "mcp/tools/list".
func (s *site) serveHosted(out http.ResponseWriter, in *http.Request) {
	body, _ := io.ReadAll(in.Body) // the MCP server refuses what is cut short
	in.Body = io.NopCloser(bytes.NewReader(body))
	rpc := gjson.ParseBytes(body)
	name := cmp.Or(rpc.Get("params.name").Str, rpc.Get("method").Str, strings.ToLower(in.Method))
	r := s.newRequest("mcp/"+name, bearer(in), stringFields(rpc.Get("params.arguments")))

	hosted := server.NewMCPServer("slacksim", "1")
	unlock := r.lock()
	for _, tool := range r.hostedTools {
		hosted.AddTool(tool.definition(), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return r.runHosted(in, tool), nil
		})
		if tool.Name == name {
			r.call.Write = tool.ReadOnly == nil || !*tool.ReadOnly
		}
	}
	unlock()

	r.admit(out, in, r.call, func(out http.ResponseWriter) {
		unlock := r.lock()
		refused := r.login == nil || r.login.kind != byUser || r.login.problem(in) != ""
		if refused {
			r.call.Error = "invalid_token"
		}
		unlock()
		if refused {
			out.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			reply(out, http.StatusUnauthorized, jsonType, `{"error":"invalid_token"}`)
			return
		}
		server.NewStreamableHTTPServer(hosted, server.WithStateLess(true), server.WithDisableStreaming(true)).ServeHTTP(out, in)
	})
}

func (t HostedTool) definition() mcp.Tool {
	options := []mcp.ToolOption{mcp.WithDescription(t.Description), mcp.WithToolAnnotation(mcp.ToolAnnotation{ReadOnlyHint: t.ReadOnly})}
	for _, name := range slices.Sorted(maps.Keys(t.Args)) {
		options = append(options, mcp.WithString(name, mcp.Required()))
	}
	return mcp.NewTool(t.Name, options...)
}

func (r *request) runHosted(in *http.Request, tool HostedTool) *mcp.CallToolResult {
	if tool.Method == "" {
		return mcp.NewToolResultText(tool.Result)
	}
	args := map[string]string{}
	for name, inner := range tool.Args {
		args[inner] = r.arg(name)
	}
	answer := r.newRequest(tool.Method, r.login.Token, args).answer(in, r.login.Token)
	if code := gjson.Get(answer, "error").Str; code != "" {
		return mcp.NewToolResultError(code)
	}
	return mcp.NewToolResultText(answer)
}
