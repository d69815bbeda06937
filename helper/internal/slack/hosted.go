package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/build"
)

const (
	hostedURL      = "https://mcp.slack.com/mcp"
	hostedProtocol = "2025-06-18"
	theHosted      = "the hosted MCP server"
	maxHostedBytes = 8 << 20
)

// HostedTools returns the tools of Slack's hosted MCP server, each as it is described there.
func (c *Client) HostedTools(ctx context.Context) (tools []json.RawMessage, err error) {
	const maxPages = 20
	err = c.hosted(ctx, func(ask hostedRequest) error {
		tools = nil
		params := Args{}
		for range maxPages {
			page, err := ask("tools/list", params)
			if err != nil {
				return err
			}
			for _, tool := range page.Get("tools").Array() {
				tools = append(tools, json.RawMessage(tool.Raw))
			}
			if params["cursor"] = page.Get("nextCursor").Str; params["cursor"] == "" {
				return nil
			}
		}
		return fault.New(fault.Unavailable, "%s lists more than %d pages of tools", theHosted, maxPages)
	})
	return tools, err
}

// HostedCall calls one tool of Slack's hosted MCP server and returns its text,
// cut at hosted.max_result_bytes. failed is the tool's own verdict. Like any
// write, the call is never sent again once it may have arrived.
func (c *Client) HostedCall(ctx context.Context, tool string, arguments json.RawMessage) (text string, failed bool, err error) {
	var result gjson.Result
	err = c.hosted(ctx, func(ask hostedRequest) (err error) {
		result, err = ask("tools/call", Args{"name": tool, "arguments": arguments})
		return err
	})
	var parts []string
	for _, part := range result.Get("content").Array() {
		parts = append(parts, cmp.Or(part.Get("text").Str, part.Get("resource.text").Str, part.Get("uri").Str, "["+quotable(part.Get("type").Str)+"]"))
	}
	text = cmp.Or(strings.Join(parts, "\n"), result.Get("structuredContent").Raw)
	if limit := c.hostedLimits.MaxResultBytes; len(text) > limit {
		text = fmt.Sprintf("%s\n[cut at %d of %d bytes; ask for less at a time]", strings.ToValidUTF8(text[:limit], ""), limit, len(text))
	}
	return text, result.Get("isError").Bool(), err
}

type hostedRequest func(method string, params Args) (gjson.Result, error)

// hosted runs work in a session of its own, so that none can expire between calls.
func (c *Client) hosted(ctx context.Context, work func(hostedRequest) error) error {
	ctx, cancel := Bounded(WaitUntil(ctx, time.Now().Add(c.hostedLimits.Timeout)))
	defer cancel()
	return c.besideAPI(ctx, theHosted, "switch on MCP in your Slack app, set hosted.enabled, and run `slackhand login --oauth` again", func(login account.Account) error {
		client := c.network.as(login.Credentials)
		client.Transport = statusChecker{client.Transport}
		server, err := transport.NewStreamableHTTP(hostedURL, transport.WithHTTPBasicClient(client),
			transport.WithHTTPMaxMessageBytes(maxHostedBytes), transport.WithHTTPLogger(slog.New(slog.DiscardHandler)))
		if err != nil {
			return fault.From(err)
		}
		defer func() { go server.Close() }() // it tells the server, which may hang

		var id int64
		ask := func(method string, params Args) (gjson.Result, error) {
			id++
			response, err := server.SendRequest(ctx, transport.JSONRPCRequest{JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(id), Method: method, Params: params})
			result, err := hostedAnswer(method, response, err)
			return gjson.Parse(login.Credentials.Redact(result.Raw)), err
		}
		hello, err := ask("initialize", Args{"protocolVersion": hostedProtocol, "capabilities": Args{}, "clientInfo": Args{"name": "slackhand", "version": build.Version}})
		if err != nil {
			return err
		}
		server.SetProtocolVersion(hello.Get("protocolVersion").Str)
		ready := mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{Method: "notifications/initialized"}}
		if err := server.SendNotification(ctx, ready); err != nil {
			return networkError(theHosted, err, false)
		}
		return work(ask)
	})
}

func hostedAnswer(method string, response *transport.JSONRPCResponse, err error) (gjson.Result, error) {
	mayHaveActed := method == "tools/call"
	if status, ok := errors.AsType[*fault.Error](err); ok {
		if Unknown(status) && !mayHaveActed {
			status = fault.New(status.Code, "%s", status.Message).Then("%s", status.Next)
		}
		return gjson.Result{}, status
	}
	switch {
	case errors.Is(err, transport.ErrMessageTooLarge):
		return gjson.Result{}, tooLarge(theHosted, maxHostedBytes)
	case err != nil || response == nil:
		return gjson.Result{}, networkError(theHosted, cmp.Or(err, errors.New("no answer")), mayHaveActed)
	case response.Error != nil && response.Error.Code == mcp.INTERNAL_ERROR:
		cause := &failure{text: theHosted + " failed: " + quotable(response.Error.Message), unknown: mayHaveActed}
		return gjson.Result{}, cause.as(fault.Unavailable, "try again later")
	case response.Error != nil:
		return gjson.Result{}, fault.New(fault.Invalid, "%s refused %s: %s", theHosted, method, quotable(response.Error.Message))
	}
	return gjson.ParseBytes(response.Result), nil
}

// statusChecker makes faults of the statuses that the MCP transport would blur.
type statusChecker struct{ next http.RoundTripper }

func (s statusChecker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	_ = response.Body.Close()
	return nil, statusError(theHosted, response)
}
