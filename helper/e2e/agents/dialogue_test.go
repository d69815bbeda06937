//go:build agents

package agents_test

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// dialogue drives an agent as an editor would: one line of JSON at a time.
type dialogue struct {
	t     *testing.T
	input io.Writer
	lines *bufio.Scanner
	heard strings.Builder
}

func (u *user) converse(agent string, args ...string) *dialogue {
	cmd := u.Command(agent, args...)
	input, err := cmd.StdinPipe()
	must(u.t, err)
	output, err := cmd.StdoutPipe()
	must(u.t, err)
	cmd.Stderr = cmd.Stdout
	must(u.t, cmd.Start())
	u.t.Cleanup(func() {
		// Ending by itself, the agent also ends the server, which may be in a group of its own.
		input.Close()
		_ = cmd.Wait()
	})
	d := &dialogue{t: u.t, input: input, lines: bufio.NewScanner(output)}
	d.lines.Buffer(nil, 1<<24)
	return d
}

func (d *dialogue) send(format string, args ...any) {
	d.t.Helper()
	_, err := fmt.Fprintf(d.input, format+"\n", args...)
	must(d.t, err)
}

// await returns the next line that meets any of the gjson conditions, such as `id==1`.
func (d *dialogue) await(conditions ...string) gjson.Result {
	d.t.Helper()
	for d.lines.Scan() {
		line := d.lines.Text()
		d.heard.WriteString(line + "\n")
		for _, condition := range conditions {
			if match := gjson.Get("["+line+"]", "#("+condition+")"); match.IsObject() {
				return match
			}
		}
	}
	d.t.Fatalf("the agent never said %s, only:\n%s", conditions, d.heard.String())
	return gjson.Result{}
}

// call sends a JSON-RPC request. Its ID is its method, which no request of the agent's has.
func (d *dialogue) call(method, params string, args ...any) {
	d.t.Helper()
	d.send(`{"jsonrpc":"2.0","id":%q,"method":%q,"params":%s}`, method, method, fmt.Sprintf(params, args...))
}

func (d *dialogue) result(method string) gjson.Result {
	d.t.Helper()
	return d.await(fmt.Sprintf("id==%q", method)).Get("result")
}

func (d *dialogue) reply(request gjson.Result, result string, args ...any) {
	d.t.Helper()
	d.send(`{"jsonrpc":"2.0","id":%s,"result":%s}`, request.Get("id").Raw, fmt.Sprintf(result, args...))
}
