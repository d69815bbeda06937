package markup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/plaintext"
)

func (r *reader) blocks(blocks gjson.Result) string { return each(blocks, "\n", r.element) }

// element renders a Block Kit block, or anything inside one.
func (r *reader) element(element gjson.Result) string {
	if !element.IsObject() {
		return element.Str
	}
	return r.nested(func() string {
		switch kind := element.Get("type").Str; kind {
		case "rich_text":
			return r.richText(element.Get("elements"))
		case "mrkdwn":
			return r.mrkdwn(element.Get("text").Str)
		case "plain_text":
			return unescape(element.Get("text").Str)
		case "markdown", "raw_text":
			return element.Get("text").Str
		case "header":
			return "# " + r.element(element.Get("text"))
		case "divider":
			return "---"
		case "context", "actions":
			return each(element.Get("elements"), " ", r.element)
		case "table":
			return r.table(element.Get("rows"))
		case "image":
			return r.note("image", plaintext.Join(" ", r.element(element.Get("title")), element.Get("alt_text").Str, element.Get("image_url").Str))
		case "button":
			return r.note("button", plaintext.Join(" ", r.element(element.Get("text")), element.Get("url").Str))
		case "file":
			return cmp.Or(r.file(element.Get("file")), r.note("file", "id="+element.Get("file_id").Str))
		case "call":
			return r.note("call", plaintext.Join(" ", element.Get("call.v1.name").Str, element.Get("call.v1.join_url").Str))
		default:
			return cmp.Or(r.visibleFields(element), r.note(cmp.Or(kind, "block"), ""))
		}
	})
}

// shownKeys are the fields in which blocks and their elements keep what they show.
var shownKeys = []string{
	"title", "subtitle", "label", "text", "body", "description", "details", "output", "fields", "elements", "element",
	"blocks", "child_blocks", "tasks", "placeholder", "initial_value", "initial_date", "initial_time", "options",
	"option_groups", "accessory", "actions", "hint", "url", "title_url",
}

// visibleFields renders sections, inputs and menus, and kinds of block that Slack has yet to invent.
func (r *reader) visibleFields(element gjson.Result) string {
	field := element.Map()
	var parts []string
	for _, key := range shownKeys {
		separator := "\n"
		if key == "options" {
			separator = " / "
		}
		parts = append(parts, r.element(field[key]), each(field[key], separator, r.element))
	}
	return plaintext.Join("\n", parts...)
}

var cellEscapes = strings.NewReplacer("|", `\|`, "\n", "<br>")

func (r *reader) table(rows gjson.Result) string {
	var lines []string
	for i, row := range rows.Array() {
		var cells []string
		for _, cell := range row.Array() {
			text := cmp.Or(cell.Get("text").Str, cell.Get("value").String())
			if text == "" && cell.Get("elements").Exists() {
				text = r.element(cell)
			}
			if !r.forSearch {
				text = cellEscapes.Replace(text)
			}
			cells = append(cells, text)
		}
		lines = append(lines, tableRow(cells))
		if i == 0 {
			lines = append(lines, tableRow(slices.Repeat([]string{"---"}, len(cells))))
		}
	}
	return strings.Join(lines, "\n")
}

func tableRow(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
