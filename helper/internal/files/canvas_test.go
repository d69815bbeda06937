package files_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/workspace"
)

func TestCanvas(t *testing.T) {
	const markdown = "## Steps\n\n**Bold**, *slanted*, ~~gone~~, `code` and [a link](https://example.com)\n\n1. one\n2. two\n   - deep\n\n" +
		"- [x] done\n- [ ] open\n\n> quoted\n\n```\na < b\n\n  c\n```\n\n| A | B |\n|---|---|\n| 1 | x\\|y |"
	underEachLogin(t, func(t *testing.T, o *office) {
		o.sim.AddCanvas(o.ops, o.ana, "Plan", markdown+"\n\nAsk @"+o.ana)
		file := o.read("#ops")
		equal(t, []string{file.Kind, file.Name, strings.TrimPrefix(file.Text, "# Plan\n\n")}, []string{"canvas", "Plan", markdown + "\n\nAsk @ana"})
		equal(t, o.read(file.Link).ID, file.ID)
	})
}

func TestAnEditedCanvasIsReadAnew(t *testing.T) {
	o := newOffice(t)
	id := o.sim.AddCanvas(o.ops, o.ana, "Plan", strings.Repeat("walrus ![](@"+o.ana+")\n", 300))
	first := o.ask(workspace.FileRequest{File: id, MaxBytes: 1000})
	contains(t, first.Text, "walrus @ana\n")
	replace := func(markdown string) {
		change := map[string]any{"operation": "replace", "document_content": map[string]string{"type": "markdown", "markdown": markdown}}
		value(o.home.Default().Slack.Call(t.Context(), "canvases.edit", map[string]any{"canvas_id": id, "changes": []any{change}}))
	}
	replace(strings.Repeat("narwhal\n", 300))
	_, err := o.ReadFile(t.Context(), workspace.FileRequest{File: id, Cursor: first.NextCursor})
	equal(t, fault.From(err).Message, "Plan has changed since the page before")

	o.sim.Add(slacksim.Message{Channel: o.ops, User: o.ana, Files: []string{id}})
	o.read(id)
	replace("dugong")
	equal(t, o.read(id).Text, "dugong")
	equal(t, []int{o.found("narwhal"), o.found("dugong")}, []int{0, 1})
	equal(t, o.ask(workspace.FileRequest{File: id, Offline: true}).Text, "dugong")
}

func TestList(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		list := slacksim.List{Title: "Work", User: o.ana, Channel: o.ops, Columns: []slacksim.Column{
			{Name: "Task"}, {Name: "State", Type: "select", Choices: []string{"open", "done"}}, {Name: "Who", Type: "user"},
			{Name: "Size", Type: "number"}, {Name: "Due", Type: "date"}, {Name: "Paid", Type: "checkbox"},
		}, Rows: [][]string{{"a|b\nc", "done", o.ana + "," + o.me, "2.5", "2026-10-01", "true"}}}
		for i := range 620 {
			list.Rows = append(list.Rows, []string{fmt.Sprint("task ", i)})
		}
		text := regexp.MustCompile(`Rec\w+`).ReplaceAllString(joined(o.pages(o.sim.AddList(list), 0)), "ID")
		contains(t, text, "| record | Task | State | Who | Size | Due | Paid |\n", "| ID | a\\|b<br>c | done | @ana, @max | 2.5 | 2026-10-01 | [x] |\n", "| ID | task 619 |")
		equal(t, strings.Count(text, "| ID |"), 621)
	})
}

func TestARateLimitedListGoesOnLater(t *testing.T) {
	o := newOffice(t, slacksim.RefuseSessionLists)
	list := slacksim.List{Title: "Work", User: o.ana, Channel: o.ops, Columns: []slacksim.Column{{Name: "Task"}}, Rows: make([][]string, 150)}
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, Method: "lists.records.list", After: 1})
	file := o.read(o.sim.AddList(list))
	equal(t, []any{file.Covers, file.NextCursor != "", len(file.Notes)}, []any{"records: 100", true, 1})
}
