package slacksim

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// storedBlocks checks Block Kit JSON as far as Slack documents it, and gives each block an ID.
func (r *request) storedBlocks(raw string) (rawJSON, error) {
	blocks := gjson.Parse(raw)
	if !gjson.Valid(raw) || !blocks.IsArray() {
		return "", refusal("invalid_blocks_format")
	}
	all := blocks.Array()
	if len(all) > 50 || !allPass(all, validBlock) {
		return "", refusal("invalid_blocks")
	}
	for i, block := range all {
		if !block.Get("block_id").Exists() {
			raw = with(raw, strconv.Itoa(i)+".block_id", r.newID("b"))
		}
	}
	return rawJSON(raw), nil
}

func allPass(values []gjson.Result, valid func(gjson.Result) bool) bool {
	return !slices.ContainsFunc(values, func(value gjson.Result) bool { return !valid(value) })
}

func fits(text gjson.Result, most int) bool {
	return text.Str != "" && utf8.RuneCountInString(text.Str) <= most
}

func validBlock(block gjson.Result) bool {
	elements := block.Get("elements").Array()
	switch block.Get("type").Str {
	case "section":
		return fits(block.Get("text.text"), 3000) || !block.Get("text").Exists() && block.Get("fields.0").Exists()
	case "header":
		return fits(block.Get("text.text"), 150)
	case "markdown":
		return fits(block.Get("text"), 12000)
	case "context":
		return len(elements) > 0 && len(elements) <= 10 && allPass(elements, func(element gjson.Result) bool {
			return element.Get("type").Str == "image" || fits(element.Get("text"), 3000)
		})
	case "actions":
		return len(elements) > 0 && len(elements) <= 25 && allPass(elements, func(element gjson.Result) bool {
			return element.Get("type").Str != "button" ||
				fits(element.Get("text.text"), 75) && len(element.Get("value").Str) <= 2000 && len(element.Get("action_id").Str) <= 255
		})
	case "rich_text":
		return len(elements) > 0 && allPass(elements, validRichText)
	case "divider", "image", "table", "file", "input", "video":
		return true
	}
	return false
}

func validRichText(part gjson.Result) bool {
	elements := part.Get("elements").Array()
	switch part.Get("type").Str {
	case "rich_text_section", "rich_text_quote", "rich_text_preformatted":
		return part.Get("elements").IsArray() && allPass(elements, validLeaf)
	case "rich_text_list":
		style := part.Get("style").Str
		return (style == "bullet" || style == "ordered") && part.Get("indent").Int() <= 8 && allPass(elements, func(item gjson.Result) bool {
			return item.Get("type").Str == "rich_text_section" && validRichText(item)
		})
	}
	return false
}

// leafFields names the field that each rich text leaf must have.
var leafFields = map[string]string{
	"text": "text", "link": "url", "user": "user_id", "channel": "channel_id", "usergroup": "usergroup_id",
	"broadcast": "range", "emoji": "name", "date": "format", "color": "value",
}

func validLeaf(leaf gjson.Result) bool {
	field, known := leafFields[leaf.Get("type").Str]
	return known && leaf.Get(field).Str != "" && (!leaf.Get("style").Exists() || leaf.Get("style").IsObject())
}

// plainText joins the text leaves of blocks.
func plainText(blocks gjson.Result) string {
	var text strings.Builder
	walkStrings(blocks, func(key, value string) {
		if key == "text" {
			text.WriteString(value)
		}
	})
	return text.String()
}
