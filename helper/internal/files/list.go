package files

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
)

// rowsPerPart bounds the calls that one read of a list makes.
const rowsPerPart = 500

// list makes a table whose first column has the IDs by which a record is changed.
func (r *reading) list(ctx context.Context) (Part, error) {
	ctx = r.waiting(ctx)
	if !r.Live {
		var err error
		if r.Info, err = r.ask(ctx); err != nil {
			return Part{}, err
		}
	}
	columns := r.slack.Get("list_metadata.schema").Array()
	rows := [][]string{{"record"}}
	for _, column := range columns {
		rows[0] = append(rows[0], cmp.Or(column.Get("name").Str, column.Get("key").Str))
	}
	cursor, method := r.From, "slackLists.items.list"
	for first := true; first || cursor != "" && len(rows) <= rowsPerPart; first = false {
		page, err := r.listPage(ctx, &method, cursor)
		if err != nil && first {
			return Part{}, err
		} else if err != nil {
			r.Notes = append(r.Notes, "the list is incomplete: "+err.Error())
			break
		}
		for _, record := range page.Get("[items,records].@flatten").Array() {
			rows = append(rows, listRow(columns, record))
		}
		cursor = page.Get("response_metadata.next_cursor").Str
	}
	return Part{Text: r.withNames(ctx, table(rows)), Covers: fmt.Sprintf("records: %d", len(rows)-1), Next: cursor}, nil
}

// listPage turns to a session's own method, for good, where the public one is refused.
func (r *reading) listPage(ctx context.Context, method *string, cursor string) (gjson.Result, error) {
	const ofSessions = "lists.records.list"
	if *method != ofSessions {
		page, err := r.team.Slack.Call(ctx, *method, slack.Args{"list_id": r.ID, "cursor": cursor, "limit": rowsPerPart})
		if !slack.Refused(err) || r.team.Account.Kind != account.Session {
			return page, err
		}
		*method = ofSessions
	}
	return r.team.Slack.Call(ctx, ofSessions, slack.Args{"list_id": r.ID, "cursor": cursor})
}

func listRow(columns []gjson.Result, record gjson.Result) []string {
	fields := map[string]gjson.Result{}
	for _, field := range record.Get("fields").Array() {
		fields[field.Get("column_id").Str] = field
	}
	row := []string{record.Get("id").Str}
	for _, column := range columns {
		row = append(row, cell(column, fields[column.Get("id").Str]))
	}
	return row
}

// cell reads the typed value, since a session's method leaves "value" empty.
func cell(column, field gjson.Result) string {
	if blocks := field.Get("rich_text"); blocks.IsArray() {
		return markup.Markdown(`{"blocks":`+blocks.Raw+`}`, nil)
	}
	var items []string
	field.ForEach(func(kind, typed gjson.Result) bool {
		if kind.Str == "key" || kind.Str == "column_id" || kind.Str == "value" || kind.Str == "text" {
			return true
		}
		for _, item := range typed.Array() {
			items = append(items, cellItem(column, kind.Str, item))
		}
		return true
	})
	return cmp.Or(strings.Join(items, ", "), field.Get("text").Str, field.Get("value").String())
}

func cellItem(column gjson.Result, kind string, item gjson.Result) string {
	switch {
	case kind == "user":
		return "@" + item.Str
	case kind == "channel":
		return "#" + item.Str
	case kind == "attachment":
		return "[file: id=" + item.Str + "]"
	case kind == "select":
		for _, choice := range column.Get("options.choices").Array() {
			if choice.Get("value").Str == item.Str {
				return cmp.Or(choice.Get("label").Str, item.Str)
			}
		}
	case item.IsBool():
		return checkbox(item.Bool())
	case item.IsObject():
		return cmp.Or(item.Get("originalUrl").Str, item.Get("original_url").Str, item.Get("value").String(), item.Raw)
	}
	return item.String()
}
