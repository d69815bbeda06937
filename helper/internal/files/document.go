package files

import (
	"context"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// Document is a canvas or list as Slack has it now, for a caller who is about to change it. Nothing of it is saved.
type Document struct {
	Info
	reading *reading
}

// OpenDocument asks Slack about a file, which must be of the given kind.
func OpenDocument(ctx context.Context, t *team.Team, id string, kind Kind) (Document, error) {
	const patience = 30 * time.Second
	r := &reading{Request: Request{ID: id, Deadline: time.Now().Add(patience)}, team: t}
	info, err := r.ask(ctx)
	r.Info, r.Kind = info, info.declaredKind()
	if err == nil && r.Kind != kind {
		err = fault.New(fault.Invalid, "%s is not a %s", id, kind).Then("check the ID")
	}
	return Document{info, r}, err
}

// Markdown returns the content of a canvas.
func (d Document) Markdown(ctx context.Context) (string, error) {
	part, err := d.reading.canvas(ctx)
	return part.Text, err
}

// Columns returns the columns of a list.
func (d Document) Columns() gjson.Result { return d.slack.Get("list_metadata.schema") }

// Record returns the fields of one record of a list.
func (d Document) Record(ctx context.Context, id string) (gjson.Result, error) {
	r := d.reading
	answer, err := r.team.Slack.Call(ctx, "slackLists.items.info", slack.Args{"list_id": r.ID, "id": id})
	missing := fault.New(fault.NotFound, "the list has no record %s", id).Then("read the list for its IDs")
	if slack.Code(err) == "record_not_found" {
		return gjson.Result{}, missing
	} else if !slack.Refused(err) {
		return answer.Get("record.fields"), err
	}
	for cursor, method := "", "slackLists.items.list"; ; {
		page, err := r.listPage(ctx, &method, cursor)
		if found := page.Get(fmt.Sprintf("[items,records].@flatten.#(id==%q)", id)); found.Exists() || err != nil {
			return found.Get("fields"), err
		}
		if cursor = page.Get("response_metadata.next_cursor").Str; cursor == "" {
			return gjson.Result{}, missing
		}
	}
}

// Cell returns what a record's fields show in a column.
func (d Document) Cell(ctx context.Context, column, fields gjson.Result) string {
	return d.reading.withNames(ctx, cell(column, fields.Get(fmt.Sprintf("#(column_id==%q)", column.Get("id").Str))))
}
