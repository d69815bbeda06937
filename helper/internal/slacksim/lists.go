package slacksim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// List is a Slack list as a table of text. A cell of several people or choices has commas between them.
type List struct {
	Title   string
	User    string
	Channel string // whose members can see it; its owner alone when empty
	Columns []Column
	Rows    [][]string // text, a number, a date, "true", user IDs or choice labels; "" is an empty cell
}

// Column is a column of a list.
type Column struct {
	Name    string
	Type    string   // text (when empty), number, date, checkbox, user or select
	Choices []string // the labels of a select
}

type list struct {
	schema  []column
	records []*record
}

type column struct {
	ID      string `json:"id"`
	Key     string `json:"key"`
	Name    string `json:"name"`
	Type    string `json:"type"`
	Primary bool   `json:"is_primary_column"`
	Options struct {
		Choices []choice `json:"choices,omitempty"`
	} `json:"options,omitzero"`
}

type choice struct {
	Value string `json:"value"`
	Label string `json:"label"`
	Color string `json:"color"`
}

type record struct {
	id, user string
	created  int64
	cells    map[string]gjson.Result // by column ID: the value under the column's field
}

// field is the key that holds a cell's value.
func (c column) field() string {
	switch c.Type {
	case "text":
		return "rich_text"
	case "multi_select":
		return "select"
	}
	return c.Type
}

// AddList adds a list and returns its file ID.
func (w *Workspace) AddList(given List) string {
	defer w.lock()()
	f := w.addList(given.User, given.Title, each(given.Columns, func(c Column) column {
		made := column{Key: strings.ToLower(c.Name), Name: c.Name, Type: cmp.Or(c.Type, "text")}
		for _, label := range c.Choices {
			made.Options.Choices = append(made.Options.Choices, choice{w.newID("Opt"), label, "gray"})
		}
		return made
	}))
	f.list.schema[0].Primary, f.channel = true, w.conversations[given.Channel]
	for _, row := range given.Rows {
		cells := map[string]gjson.Result{}
		for i, text := range row {
			if c := f.list.schema[i]; text != "" {
				cells[c.ID] = gjson.Parse(encode(c.value(text)))
			}
		}
		f.list.records = append(f.list.records, &record{w.newID("Rec"), given.User, w.now().Unix(), cells})
	}
	return f.ID
}

func (w *Workspace) addList(user, title string, schema []column) *file {
	f := w.addFile(File{User: user, Name: "list", Title: title, Mimetype: "application/vnd.slack-list"})
	for i := range schema {
		schema[i].ID = w.newID("Col")
	}
	f.list = &list{schema: schema}
	return f
}

// List returns the list with that file ID.
func (w *Workspace) List(id string) List {
	defer w.lock()()
	f := must(w.files, "file", id)
	table := List{Title: f.Title, User: f.User, Columns: each(f.list.schema, func(c column) Column {
		shown := Column{Name: c.Name, Type: c.Type}
		for _, option := range c.Options.Choices {
			shown.Choices = append(shown.Choices, option.Label)
		}
		return shown
	})}
	if f.channel != nil {
		table.Channel = f.channel.ID
	}
	for _, row := range f.list.records {
		table.Rows = append(table.Rows, each(f.list.schema, func(c column) string { return c.text(row.cells[c.ID]) }))
	}
	return table
}

// value is the inverse of text.
func (c column) value(text string) any {
	switch c.field() {
	case "rich_text":
		leaves := []object{{"type": "text", "text": text}}
		return []object{{"type": "rich_text", "elements": []object{{"type": "rich_text_section", "elements": leaves}}}}
	case "checkbox":
		return text == "true"
	case "number":
		return []rawJSON{rawJSON(text)}
	}
	return each(strings.Split(text, ","), func(item string) string {
		if at := slices.IndexFunc(c.Options.Choices, func(option choice) bool { return option.Label == item }); at >= 0 {
			return c.Options.Choices[at].Value
		}
		return item
	})
}

func (c column) text(value gjson.Result) string {
	if c.field() == "rich_text" {
		return plainText(value)
	}
	return strings.Join(each(value.Array(), func(item gjson.Result) string {
		if at := c.choiceAt(item.Str); at >= 0 {
			return c.Options.Choices[at].Label
		}
		return item.String()
	}), ",")
}

func (c column) choiceAt(id string) int {
	return slices.IndexFunc(c.Options.Choices, func(option choice) bool { return option.Value == id })
}
