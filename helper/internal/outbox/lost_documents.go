package outbox

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/files"
	"slackhand/helper/internal/slack"
)

// canvasChanged tells the plan's change from one that somebody else made at the same moment.
func (s *sender) canvasChanged(ctx context.Context, before string) (bool, error) {
	now, err := s.content(ctx)
	if err != nil || now == before {
		return false, err
	}
	count := func(content, piece string) int { return strings.Count(words(content), words(piece)) }
	added, removed := s.plan.Text, s.plan.Destroys
	isAdded := count(now, added) > count(before, added)
	isReplaced := removed != "" && count(now, removed) < count(before, removed) && count(now, added) > 0
	if words(added) != "" && isAdded || isReplaced {
		return true, nil
	}
	return false, errCannotTell
}

// listChanged looks for a list's new name, a record's new values, or a new record, whose ID it returns.
func (s *sender) listChanged(ctx context.Context, start time.Time) (happened bool, record string, err error) {
	list, err := files.OpenDocument(ctx, s.in, s.plan.FileID, files.Kind(ActionList))
	if err != nil {
		return false, "", err
	}
	args, _ := json.Marshal(s.plan.Routes[0].Args) // the plan has been stored as JSON
	cells := gjson.GetBytes(args, "[cells,initial_fields].0")
	holdsCells := func(fields gjson.Result) bool {
		return !slices.ContainsFunc(list.Columns().Array(), func(column gjson.Result) bool {
			isWritten := cells.Get(fmt.Sprintf("#(column_id==%q)", column.Get("id").Str)).Exists()
			return isWritten && list.Cell(ctx, column, fields) != list.Cell(ctx, column, cells)
		})
	}
	switch {
	case !cells.Exists():
		return list.Name == s.plan.Text, "", nil
	case s.plan.Record == "":
		record, err = s.findRecord(ctx, start, holdsCells)
		return record != "", record, err
	}
	fields, err := list.Record(ctx, s.plan.Record)
	if happened = err == nil && holdsCells(fields); err == nil && !happened && hash(fields.Raw) != s.plan.Was {
		err = errCannotTell
	}
	return happened, "", err
}

// findRecord looks for a new record of the user's that no earlier write accounts for.
func (s *sender) findRecord(ctx context.Context, start time.Time, holdsCells func(gjson.Result) bool) (string, error) {
	const pageSize = 500
	earlier, err := s.earlier()
	if err != nil {
		return "", err
	}
	page, err := s.in.Slack.Call(ctx, "slackLists.items.list", slack.Args{"list_id": s.plan.FileID, "limit": pageSize})
	if page.Get("response_metadata.next_cursor").Str != "" {
		err = errCannotTell
	}
	for _, item := range page.Get("items").Array() {
		id, isNew := item.Get("id").Str, item.Get("date_created").Int() >= start.Add(-clockSkew).Unix()
		switch {
		case !isNew || item.Get("created_by").Str != s.plan.UserID || slices.Contains(earlier.Created, id):
		case holdsCells(item.Get("fields")):
			return id, nil
		default: // Slack may have rewritten its values
			err = errCannotTell
		}
	}
	return "", err
}
