package slacksim

import (
	"path"
	"slices"
	"strings"
	"time"
)

// Call is a request that arrived, whatever became of it.
type Call struct {
	// Method is a Web API method, "edge/users/info" and the like, "upload",
	// "download", "websocket", "socketmode", "ssb/redirect" or "mcp/<tool>".
	Method          string
	Args            map[string]string // without the token
	User            string
	UserAgent       string
	At              time.Time // by the simulated clock
	Write           bool      // it asked for a change
	Error           string    // Slack's error code or the injected fault; empty on success
	UnknownArgument string
}

// traffic is what arrived, and what is to go wrong next.
type traffic struct {
	calls  []*Call
	faults []*armedFault
	hook   func(Call)

	pings, fetched []string
}

// Calls returns the calls of these methods, or all, in order of arrival. A
// method may be a pattern such as "conversations.*".
func (w *Workspace) Calls(methods ...string) []Call {
	defer w.lock()()
	var calls []Call
	for _, call := range w.calls {
		if len(methods) == 0 || slices.ContainsFunc(methods, call.matches) {
			calls = append(calls, *call)
		}
	}
	return calls
}

func (c *Call) matches(pattern string) bool {
	// A star is to cover the slashes of edge methods too.
	matched, err := path.Match(strings.ReplaceAll(pattern, "/", "."), strings.ReplaceAll(c.Method, "/", "."))
	check(err)
	return matched
}

// Count returns the number of Calls.
func (w *Workspace) Count(methods ...string) int { return len(w.Calls(methods...)) }

// Counts returns the number of calls of each method.
func (w *Workspace) Counts() map[string]int {
	counts := map[string]int{}
	for _, call := range w.Calls() {
		counts[call.Method]++
	}
	return counts
}

// Writes returns the calls that asked for a change, granted or not.
// conversations.open is one only when it made a conversation.
func (w *Workspace) Writes() []Call {
	return slices.DeleteFunc(w.Calls(), func(call Call) bool { return !call.Write })
}

// ResetCalls forgets the calls so far, and Pings and Fetched.
func (w *Workspace) ResetCalls() {
	defer w.lock()()
	w.calls, w.pings, w.fetched = nil, nil, nil
}

// OnCall sets a function that runs when a call arrives and before it is
// answered. It may change the workspace or block. Nil removes it.
func (w *Workspace) OnCall(hook func(Call)) {
	defer w.lock()()
	w.hook = hook
}
