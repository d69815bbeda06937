// Package mcptest is the least of an MCP client over stdio, for tests and benchmarks of a real process.
package mcptest

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/tidwall/gjson"
)

// Client talks to one server process, a request at a time.
type Client struct {
	// Transcript is all that the server has written.
	Transcript []string

	process  *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
	sent     int64
}

// Start runs the server and completes the handshake.
func Start(process *exec.Cmd) (*Client, error) {
	requests, inErr := process.StdinPipe()
	answers, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr, process.Start()); err != nil {
		return nil, err
	}
	c := &Client{process: process, requests: requests, answers: bufio.NewReader(answers)}
	hello := map[string]any{"protocolVersion": "2025-11-25", "capabilities": map[string]any{}, "clientInfo": map[string]any{"name": "test", "version": "1"}}
	if _, err := c.Ask("initialize", hello); err != nil {
		return nil, err
	}
	return c, json.NewEncoder(requests).Encode(map[string]any{"jsonrpc": "2.0", "method": "notifications/initialized"})
}

// Ask sends a request and returns its result.
func (c *Client) Ask(method string, params map[string]any) (gjson.Result, error) {
	c.sent++
	if err := json.NewEncoder(c.requests).Encode(map[string]any{"jsonrpc": "2.0", "id": c.sent, "method": method, "params": params}); err != nil {
		return gjson.Result{}, err
	}
	for {
		line, err := c.answers.ReadString('\n')
		if err != nil {
			return gjson.Result{}, fmt.Errorf("%s got no answer: %w", method, err)
		}
		c.Transcript = append(c.Transcript, line)
		if answer := gjson.Parse(line); answer.Get("id").Int() != c.sent {
			continue
		} else if failure := answer.Get("error"); failure.Exists() {
			return gjson.Result{}, errors.New(failure.Raw)
		}
		return gjson.Get(line, "result"), nil
	}
}

// Call returns a tool's text, which is also the error if the tool failed.
func (c *Client) Call(tool string, arguments map[string]any) (string, error) {
	result, err := c.Ask("tools/call", map[string]any{"name": tool, "arguments": arguments})
	text := result.Get("content.0.text").Str
	if result.Get("isError").Bool() {
		err = errors.New(text)
	}
	return text, err
}

// Close ends the server's input, and waits for it to exit. It may be repeated.
func (c *Client) Close() error {
	if c.process.ProcessState != nil {
		return nil
	}
	return errors.Join(c.requests.Close(), c.process.Wait())
}
