package slacksim_test

import (
	"net/http"
	"strings"
	"testing"

	"slackhand/helper/internal/slacksim"
)

func TestUploadIsSharedLater(t *testing.T) {
	o := newOffice(t)
	ticket := o.ok("files.getUploadURLExternal", "filename", "a.txt", "length", "5")
	id, address := ticket.Get("file_id").Str, ticket.Get("upload_url").Str
	complete := []string{"files", `[{"id":"` + id + `"}]`, "channel_id", o.ops, "initial_comment", "https://example.com"}
	o.refused("file_not_found", "files.completeUploadExternal", complete...)
	equal(t, value(o.try(http.MethodPost, address, "", "hi")).status, 400)
	equal(t, value(o.try(http.MethodPost, address, "", "hello")).status, 200)
	has(t, o.ok("files.completeUploadExternal", complete...), "files.0.shares", "{}")
	o.refused("file_not_found", "files.completeUploadExternal", complete...)
	o.ok("files.info", "file", id)
	shared := o.ok("files.info", "file", id).Get("file.shares.public." + o.ops + ".0.ts").Str
	equal(t, shared, o.sim.Messages(o.ops)[0].TS.String())
	equal(t, o.sim.Fetched(), []string{"https://example.com"})
}

func TestDownloadTrap(t *testing.T) {
	o := newOffice(t)
	id, _ := o.sim.Share(o.ops, o.bob, "", slacksim.File{Name: "a b.txt", Content: []byte("hello")})
	address := o.ok("files.info", "file", id).Get("file.url_private_download").Str
	equal(t, o.as(slacksim.Credentials{EncodedCookie: o.login.EncodedCookie}).get(address).body, "hello")
	equal(t, o.as(o.sim.UserToken(o.ana)).get(address).body, "hello")
	for _, login := range []slacksim.Credentials{{Token: o.login.Token}, o.sim.UserToken(o.ana, "users:read")} {
		next := o.as(login).get(address).header.Get("Location")
		page := o.get(o.sim.Origin() + next)
		if !strings.Contains(next, "redir=") || page.status != 200 || !strings.Contains(page.body, "Sign in") {
			t.Errorf("sent to %q, which gave %+v", next, page)
		}
	}
	private, _ := o.sim.Share(o.sim.AddPrivateChannel("secret", o.bob), o.bob, "", slacksim.File{Name: "x"})
	o.refused("file_not_found", "files.info", "file", private)
	equal(t, o.get(strings.Replace(address, id, private, 1)).status, 404)
}

func TestCanvasEdits(t *testing.T) {
	o := newOffice(t)
	id := o.ok("files.createCanvas", "title", "Plan", "markdown", "# One\ntext\n\n```\n# code\n\n```").Get("file_id").Str
	headings := o.ok("canvases.sections.lookup", "canvas_id", id, "criteria", `{"section_types":["h1"]}`).Get("sections")
	has(t, headings, "#", "1")
	change := func(operation string) string {
		return `{"operation":"` + operation + `","section_id":` + headings.Get("0.id").Raw + `,"document_content":{"type":"markdown","markdown":"**new**"}}`
	}
	o.refused("invalid_arguments", "canvases.edit", "canvas_id", id, "changes", "["+change("replace")+","+change("replace")+"]")
	o.ok("canvases.edit", "canvas_id", id, "changes", "["+change("insert_after")+"]")
	has(t, o.ok("files.info", "file", o.sim.AddCanvas(o.ops, o.bob, "Tab", "x")), "file.[channels.0,linked_channel_id]", `["`+o.ops+`","`+o.ops+`"]`)
	equal(t, o.sim.Canvas(id), "# One\n\n**new**\n\ntext\n\n```\n# code\n\n```")
	if page := o.get(o.ok("files.info", "file", id).Get("file.url_private").Str).body; !strings.Contains(page, "<strong>new</strong>") {
		t.Errorf("the canvas downloads as %s", page)
	}
}

func TestListsByBothRoutes(t *testing.T) {
	o := newOffice(t)
	columns := []slacksim.Column{{Name: "Task"}, {Name: "State", Type: "select", Choices: []string{"open", "done"}}, {Name: "Size", Type: "number"}}
	id := o.sim.AddList(slacksim.List{Title: "Work", User: o.bob, Channel: o.ops, Columns: columns, Rows: [][]string{{"ship", "open", "3"}}})
	has(t, o.ok("slackLists.items.list", "list_id", id), "items.0.fields.2.[value,number]", "[3,[3]]")
	record := o.ok("lists.records.list", "list_id", id).Get("records.0")
	has(t, record, "fields.0.[value,text]", `[null,"ship"]`)

	schema := o.ok("files.info", "file", id).Get("file.list_metadata.schema")
	cell := func(column, rest string) string {
		return `[{"row_id":` + record.Get("id").Raw + `,"column_id":` + schema.Get(column+".id").Raw + "," + rest + "}]"
	}
	o.refused("invalid_option_id", "lists.cells.update", "list_id", id, "cells", cell("1", `"select":["done"]`))
	o.refused("invalid_input_type", "lists.cells.update", "list_id", id, "cells", cell("0", `"text":"x"`))
	o.ok("lists.cells.update", "list_id", id, "cells", cell("1", `"select":[`+schema.Get("1.options.choices.1.value").Raw+"]"))
	o.ok("slackLists.items.create", "list_id", id, "initial_fields", cell("0", `"rich_text":`+richText(`{"type":"text","text":"test"}`)))
	equal(t, o.sim.List(id).Rows, [][]string{{"ship", "done", "3"}, {"test", "", ""}})
}
