package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// named finds the one item that has the name under any of the keys, and otherwise lists those under the first.
func named(items gjson.Result, kind, name string, keys ...string) (gjson.Result, error) {
	for _, key := range keys {
		matches := slices.DeleteFunc(items.Array(), func(item gjson.Result) bool { return !strings.EqualFold(item.Get(key).Str, message.Trim(name)) })
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	var known []string
	for _, item := range items.Array() {
		known = append(known, item.Get(keys[0]).Str+" ("+item.Get(keys[len(keys)-1]).Str+")")
	}
	return gjson.Result{}, fault.New(fault.NotFound, "no one %s is called %q", kind, name).Suggest(known...)
}

// cellKey is the field that holds the value of a cell in the column.
func cellKey(column gjson.Result) string {
	switch kind := column.Get("type").Str; kind {
	case "text":
		return "rich_text"
	case "multi_select":
		return "select"
	case "assignee", "todo_assignee":
		return "user"
	case "due_date", "todo_due_date":
		return "date"
	case "completed", "todo_completed":
		return "checkbox"
	default:
		return kind
	}
}

func (p *planner) cellValue(ctx context.Context, column gjson.Result, given any) (any, error) {
	encoded, err := json.Marshal(given)
	if err != nil {
		return nil, err
	}
	value, key := gjson.ParseBytes(encoded), cellKey(column)
	var items []string
	for _, item := range value.Array() {
		items = append(items, item.String())
	}
	text := strings.Join(items, ", ")
	_, noSuchChoice := named(column.Get("options.choices"), "", text, "label") // a label may hold a comma
	switch {
	case key == "checkbox":
		checked, err := strconv.ParseBool(strings.NewReplacer("yes", "true", "no", "false").Replace(strings.ToLower(cmp.Or(text, "no"))))
		if err != nil {
			return nil, fault.New(fault.Invalid, "%q is neither true nor false", text)
		}
		return checked, nil
	case text == "":
		return []any{}, nil
	case key == "rich_text":
		return markup.Literal(text), nil
	case (key == "user" || key == "select") && !value.IsArray() && noSuchChoice != nil:
		items = strings.Split(text, ",")
	}
	values := make([]any, len(items))
	for i, item := range items {
		if values[i], err = p.cellItem(ctx, column, strings.TrimSpace(item)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (p *planner) cellItem(ctx context.Context, column gjson.Result, text string) (any, error) {
	switch cellKey(column) {
	case "user":
		person, err := p.in.Directory.Person(ctx, text)
		p.ping(markup.Person, person.Name())
		return person.ID, err
	case "select":
		choice, err := named(column.Get("options.choices"), "choice", text, "label", "value")
		return choice.Get("value").Str, err
	case "date":
		span, err := message.ParseTime(text, p.in.Now())
		if err != nil {
			return nil, fault.New(fault.Invalid, "%w", err)
		}
		return span.Since.Time().In(p.in.Now().Location()).Format("2006-01-02"), nil
	case "number", "rating":
		if !gjson.Valid(text) || gjson.Parse(text).Type != gjson.Number {
			return nil, fault.New(fault.Invalid, "%q is not a number", text).Then("write it as 1234.5")
		}
		return json.Number(text), nil
	case "link":
		return map[string]string{"original_url": text}, nil
	case "email", "phone":
		return text, nil
	}
	return nil, fault.New(fault.Invalid, "slackhand cannot fill a column of the type %s", column.Get("type").Str).Then("set it in Slack")
}
