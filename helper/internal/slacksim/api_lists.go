package slacksim

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func (r *request) listsCreate() (object, error) {
	if r.freePlan {
		return nil, refusal("paid_teams_only")
	}
	var schema []column
	if json.Unmarshal([]byte(cmp.Or(r.arg("schema"), `[{"key":"name","name":"Name","type":"text","is_primary_column":true}]`)), &schema) != nil ||
		slices.ContainsFunc(schema, func(c column) bool { return c.Key == "" || c.Name == "" || c.Type == "" }) {
		return nil, refusal("invalid_schema")
	}
	primary := slices.DeleteFunc(slices.Clone(schema), func(c column) bool { return !c.Primary })
	if len(primary) != 1 || primary[0].Type != "text" {
		return nil, refusal("invalid_primary_column")
	}
	f := r.addList(r.user, r.arg("name"), schema)
	return object{"list_id": f.ID, "list_metadata": object{"schema": schema}}, nil
}

// onList makes a handler of one that needs the list which the argument names.
func onList(name string, handle func(*request, *file) (object, error)) func(*request) (object, error) {
	return func(r *request) (object, error) {
		f := r.files[r.arg(name)]
		if f == nil || f.list == nil || !f.visibleTo(r.user) {
			return nil, refusal("list_not_found")
		}
		return handle(r, f)
	}
}

// recordKey is what the route calls a row.
func (r *request) recordKey() string {
	if strings.HasPrefix(r.call.Method, "slackLists.") {
		return "item"
	}
	return "record"
}

func (r *request) recordJSON(f *file, row *record) object {
	fields := []object{}
	for _, c := range f.list.schema {
		value, filled := row.cells[c.ID]
		if !filled {
			continue
		}
		field := object{"key": c.Key, "column_id": c.ID, c.field(): rawJSON(value.Raw), "value": rawJSON(cmp.Or(value.Get("0").Raw, value.Raw))}
		if c.field() == "rich_text" {
			field["text"], field["value"] = plainText(value), value.Raw
		}
		if r.recordKey() == "record" {
			field["value"] = nil
		}
		fields = append(fields, field)
	}
	return object{"id": row.id, "list_id": f.ID, "created_by": row.user, "date_created": row.created, "fields": fields}
}

func (r *request) listRename(f *file) (object, error) {
	f.Title = cmp.Or(r.arg("name"), f.Title)
	return object{}, nil
}

func (r *request) recordsList(f *file) (object, error) {
	return paged(r, r.recordKey()+"s", f.list.records, 100, 1000, func(row *record) object { return r.recordJSON(f, row) })
}

func (l *list) record(id string) *record {
	if at := slices.IndexFunc(l.records, func(row *record) bool { return row.id == id }); at >= 0 {
		return l.records[at]
	}
	return nil
}

func (r *request) recordInfo(f *file) (object, error) {
	row := f.list.record(r.arg("id"))
	if row == nil {
		return nil, refusal("record_not_found")
	}
	return object{"list": r.fileJSON(f), "record": r.recordJSON(f, row)}, nil
}

func (r *request) recordCreate(f *file) (object, error) {
	row := &record{r.newID("Rec"), r.user, r.now().Unix(), map[string]gjson.Result{}}
	for _, cell := range r.json("initial_fields").Array() {
		if err := r.fill(f.list, row.cells, cell); err != nil {
			return nil, err
		}
	}
	f.list.records = append(f.list.records, row)
	return object{r.recordKey(): r.recordJSON(f, row)}, nil
}

func (r *request) cellsUpdate(f *file) (object, error) {
	cells, changed := r.json("cells").Array(), map[*record]map[string]gjson.Result{}
	if len(cells) == 0 || len(cells) > 100 {
		return nil, invalid("cells must hold 1 to 100 cells")
	}
	for _, cell := range cells {
		row := f.list.record(cell.Get("row_id").Str)
		if row == nil {
			return nil, refusal("row_not_found")
		}
		if changed[row] == nil {
			changed[row] = maps.Clone(row.cells)
		}
		if err := r.fill(f.list, changed[row], cell); err != nil {
			return nil, err
		}
	}
	for row, cells := range changed {
		row.cells = cells
	}
	return object{}, nil
}

// fill checks a cell against its column and puts it among the cells.
func (r *request) fill(l *list, cells map[string]gjson.Result, cell gjson.Result) error {
	at := slices.IndexFunc(l.schema, func(c column) bool { return c.ID == cell.Get("column_id").Str })
	if at < 0 {
		return refusal("invalid_column_id")
	}
	c := l.schema[at]
	value := cell.Get(c.field())
	if c.Type == "checkbox" && !value.IsBool() || c.Type != "checkbox" && !value.IsArray() {
		return refusal("invalid_input_type")
	}
	for _, item := range value.Array() {
		_, dateErr := time.Parse(time.DateOnly, item.Str)
		switch field := c.field(); {
		case field == "rich_text" && (item.Get("type").Str != "rich_text" || !validBlock(item)):
			return refusal("invalid_text_block")
		case field == "number" && item.Type != gjson.Number:
			return refusal("invalid_input_type")
		case field == "date" && dateErr != nil:
			return refusal("invalid_date")
		case field == "select" && c.choiceAt(item.Str) < 0:
			return refusal("invalid_option_id")
		case field == "user" && r.people[item.Str] == nil:
			return refusal("user_not_found")
		}
	}
	cells[c.ID] = value
	return nil
}
