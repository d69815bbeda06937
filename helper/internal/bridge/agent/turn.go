package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// MaxAnswer is the most bytes of one answer that are kept.
const MaxAnswer = 500_000

// Turn gathers what an agent does between a prompt and its end.
type Turn struct {
	// Ask decides a permission request. Its context ends with the turn.
	Ask func(context.Context, Request) bool
	// Overflow is called when the answer has outgrown MaxAnswer.
	Overflow func()

	ctx    context.Context
	asking sync.RWMutex // read-locked by each call of Ask

	mutex    sync.Mutex
	heard    bool
	text     strings.Builder
	message  string // the ID of the message that text ends in
	pause    bool   // something else has happened since text last grew
	thought  string
	plan     string
	activity string
	calls    map[string]*call
}

// Progress is a turn as it stands.
type Progress struct {
	Heard    bool   // the agent has begun to work on the prompt
	Text     string // the answer so far, in Markdown
	Plan     string // the step of the plan that is under way
	Activity string // the latest thought or tool call, unless text has followed it
}

// Request is something that the agent may not do without permission.
type Request struct {
	Title   string
	Details string // its arguments, files and changes, in full
}

// call is all that has been said about one tool call.
type call struct {
	title, input       string
	locations, content []gjson.Result
}

// Progress may be called at any time.
func (t *Turn) Progress() Progress {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return Progress{Heard: t.heard, Text: t.text.String(), Plan: t.plan, Activity: t.activity}
}

// begin returns the function that ends the turn, after which Ask is neither running nor called.
func (t *Turn) begin(ctx context.Context) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	t.ctx, t.calls = ctx, map[string]*call{}
	return func() {
		cancel()
		t.asking.Lock()
		defer t.asking.Unlock()
	}
}

func (t *Turn) note(update gjson.Result) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ctx.Err() != nil {
		return
	}
	switch update.Get("sessionUpdate").Str {
	case "agent_message_chunk":
		t.write(update.Get("messageId").Str, update.Get("content"))
	case "agent_thought_chunk":
		t.think(update.Get("content.text").Str)
	case "tool_call", "tool_call_update":
		t.pause = t.pause || t.calls[update.Get("toolCallId").Str] == nil
		t.thought, t.activity = "", "Tool: "+t.merge(update).title
		if update.Get("status").Str == "failed" {
			t.activity += " (failed)"
		}
	case "plan":
		steps := update.Get("entries").Array()
		t.plan = ""
		if at := slices.IndexFunc(steps, func(step gjson.Result) bool { return step.Get("status").Str != "completed" }); at >= 0 {
			t.plan = fmt.Sprintf("Step %d of %d: %s", at+1, len(steps), steps[at].Get("content").Str)
		}
	default:
		return
	}
	t.heard = true
}

func (t *Turn) write(message string, content gjson.Result) {
	text := cmp.Or(content.Get("text").Str, content.Get("resource.text").Str, content.Get("uri").Str)
	if kind := content.Get("type").Str; text == "" && kind != "text" {
		text = "[" + kind + " not shown]"
	}
	if text == "" {
		return
	}
	if t.text.Len() > 0 && (t.pause || message != t.message) {
		t.text.WriteString("\n\n")
	}
	if room := max(MaxAnswer-t.text.Len(), 0); len(text) > room {
		text = strings.ToValidUTF8(text[:room], "")
		t.Overflow()
	}
	t.text.WriteString(text)
	t.message, t.pause, t.thought, t.activity = message, false, "", ""
}

// think keeps the start of the latest line of thought.
func (t *Turn) think(more string) {
	const enough = 1000
	if len(t.thought) < enough || strings.Contains(more, "\n") {
		t.thought += more
	}
	t.thought = t.thought[strings.LastIndexByte(strings.TrimRight(t.thought, "\n"), '\n')+1:]
	t.activity = "Thinking: " + t.thought
}

// merge adds an update to its call. A permission request often leaves out what earlier updates said.
func (t *Turn) merge(update gjson.Result) *call {
	id := update.Get("toolCallId").Str
	known := cmp.Or(t.calls[id], &call{title: "a tool"})
	t.calls[id] = known
	known.title = cmp.Or(update.Get("title").Str, known.title)
	if status := update.Get("status").Str; status == "completed" || status == "failed" {
		*known = call{title: known.title}
		return known
	}
	if input := update.Get("rawInput"); input.Type != gjson.Null && input.Raw != "{}" {
		known.input = input.Raw
	}
	if locations := update.Get("locations").Array(); len(locations) > 0 {
		known.locations = locations
	}
	if content := update.Get("content").Array(); len(content) > 0 {
		known.content = content
	}
	return known
}

func (c *call) request() Request {
	var lines []string
	add := func(label, value string) {
		if value != "" && !slices.ContainsFunc(lines, func(line string) bool { return strings.HasSuffix(line, ": "+value) }) {
			lines = append(lines, label+": "+value)
		}
	}
	gjson.Parse(c.input).ForEach(func(name, value gjson.Result) bool {
		lines = append(lines, cmp.Or(name.Str, "input")+": "+value.String())
		return true
	})
	for _, location := range c.locations {
		add("path", location.Get("path").Str)
	}
	for _, item := range c.content {
		add("path", item.Get("path").Str)
		add("old text", item.Get("oldText").Str)
		add("new text", item.Get("newText").Str)
		add("note", item.Get("content.text").Str)
	}
	return Request{Title: c.title, Details: strings.Join(lines, "\n")}
}

// decide returns the ID of the option to answer with, or "" for a cancelled request.
// It never grants "always", which would also hold for whoever speaks next.
func (t *Turn) decide(ctx context.Context, params gjson.Result) string {
	t.mutex.Lock()
	request := t.merge(params.Get("toolCall")).request()
	t.heard, t.activity = true, "Waiting for permission: "+request.Title
	t.mutex.Unlock()
	option := func(kind acp.PermissionOptionKind) string {
		return params.Get(`options.#(kind=="` + string(kind) + `").optionId`).Str
	}

	t.asking.RLock()
	defer t.asking.RUnlock()
	asking, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	granted := asking.Err() == nil && option(acp.PermissionOptionKindAllowOnce) != "" && t.Ask(asking, request)
	t.mutex.Lock()
	t.activity = "Tool: " + request.Title
	t.mutex.Unlock()
	switch {
	case asking.Err() != nil:
		return ""
	case granted:
		return option(acp.PermissionOptionKindAllowOnce)
	}
	return option(acp.PermissionOptionKindRejectOnce)
}
