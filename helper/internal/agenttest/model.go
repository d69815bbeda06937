// Package agenttest runs real coding agents in tests: offline, in an empty
// home folder, against a model that follows a script.
package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Request is what an agent sent to its model, in whichever provider's format.
type Request struct {
	Tools   []string // the tools on offer, as the agent names them
	Prompt  string   // the user's latest turn
	Results []string // the tool results since that turn, in order
	Body    string   // the whole request, earlier turns and system prompt included
}

// Tool returns the full name of the offered tool that ends in suffix, or "".
func (r Request) Tool(suffix string) string {
	for _, name := range r.Tools {
		if name == suffix || strings.HasSuffix(name, "_"+suffix) {
			return name
		}
	}
	return ""
}

// Reply is the model's answer: a call of Tool if that is set, or else Text.
type Reply struct {
	Text string
	Tool string // a name without the agent's prefix, such as search_messages
	Args map[string]any
}

// Script decides each answer. It may be called from several goroutines.
type Script func(Request) Reply

// Calls is a script that makes the calls in order, and then says "RESULT "
// followed by the last one's result.
func Calls(calls ...Reply) Script {
	return func(r Request) Reply {
		if len(r.Results) < len(calls) {
			return calls[len(r.Results)]
		}
		return Reply{Text: "RESULT " + r.Results[len(r.Results)-1]}
	}
}

// Model is a loopback server that speaks the streaming APIs of all five agents.
type Model struct {
	URL string

	script   Script
	mu       sync.Mutex
	requests []Request
}

// NewModel serves the script until the test ends.
func NewModel(t testing.TB, script Script) *Model {
	model := &Model{script: script}
	server := httptest.NewServer(http.HandlerFunc(model.serve))
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

// Requests returns what the script has been asked so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	format, known := formats[r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:]]
	body, err := io.ReadAll(r.Body)
	if !known || err != nil {
		http.NotFound(w, r)
		return
	}
	request := format.read(gjson.ParseBytes(body))
	request.Body = string(body)

	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range format.write(m.answer(request)) {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// answer returns the reply, with its tool's full name, and an ID for the call.
func (m *Model) answer(request Request) (Reply, string) {
	// Agents also ask for titles and summaries, and offer no tools then.
	if len(request.Tools) == 0 {
		return Reply{Text: "Untitled"}, "aside"
	}
	m.mu.Lock()
	m.requests = append(m.requests, request)
	id := fmt.Sprintf("call_%d", len(m.requests))
	m.mu.Unlock()

	reply := m.script(request)
	if reply.Tool == "" {
		return reply, id
	}
	name := request.Tool(reply.Tool)
	if name == "" {
		return Reply{Text: "NO TOOL " + reply.Tool}, id
	}
	if reply.Args == nil {
		reply.Args = object{}
	}
	return Reply{Tool: name, Args: reply.Args}, id
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
