package markup

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxIndent is the deepest level of a list in Slack.
const maxIndent = 8

// richText renders the sections, lists, quotes and code of one rich_text block.
func (r *reader) richText(elements gjson.Result) string {
	var (
		out     strings.Builder
		markers listMarkers
		open    bool // Markdown would read a line of text as part of the list or quote before it
	)
	elements.ForEach(func(_, element gjson.Result) bool {
		kind, children := element.Get("type").Str, element.Get("elements")
		var text string
		switch kind {
		case "rich_text_list":
			text = r.list(element, &markers)
		case "rich_text_quote":
			text = quoted(strings.TrimSuffix(r.inline(children), "\n"))
		case "rich_text_preformatted":
			text = r.preformatted(element)
		default:
			text = cmp.Or(r.inline(children), element.Get("text").Str)
		}
		isText := kind != "rich_text_list" && kind != "rich_text_quote" && kind != "rich_text_preformatted"
		if !isText && kind != "rich_text_quote" && element.Get("border").Int() > 0 {
			text = quoted(text)
		}
		if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
			out.WriteByte('\n')
		}
		if open && isText && !strings.HasPrefix(text, "\n") {
			out.WriteByte('\n')
		}
		out.WriteString(text)
		open = !isText && kind != "rich_text_preformatted"
		return true
	})
	return strings.Trim(out.String(), "\n")
}

// listMarkers holds the width of the latest marker at each level, by which
// Markdown wants the levels below it indented.
type listMarkers [maxIndent + 1]int

// item writes one item of a list. A number of 0 gives a bullet.
func (m *listMarkers) item(indent, number int, bullet, text string) string {
	marker := bullet
	if number > 0 {
		marker = strconv.Itoa(number) + ". "
	}
	m[indent] = len([]rune(marker))
	margin := 0
	for _, width := range m[:indent] {
		margin += cmp.Or(width, 2)
	}
	return strings.Repeat(" ", margin) + marker + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", margin+m[indent]))
}

func (r *reader) list(list gjson.Result, markers *listMarkers) string {
	indent := int(min(max(list.Get("indent").Int(), 0), maxIndent))
	ordered, count := list.Get("style").Str == "ordered", int(list.Get("offset").Int())
	return each(list.Get("elements"), "\n", func(item gjson.Result) string {
		text := strings.TrimSuffix(r.inline(item.Get("elements")), "\n")
		if count++; !ordered || r.forSearch {
			return markers.item(indent, 0, "- ", text)
		}
		return markers.item(indent, count, "- ", text)
	})
}

func (r *reader) preformatted(element gjson.Result) string {
	text := each(element.Get("elements"), "", func(leaf gjson.Result) string { return r.leaf(leaf, true).text })
	return fenced(text, element.Get("language").Str)
}

func (r *reader) inline(leaves gjson.Result) string {
	runs := make([]run, 0, 4)
	leaves.ForEach(func(_, leaf gjson.Result) bool {
		runs = append(runs, r.leaf(leaf, false))
		return true
	})
	return styled(runs, 0, asMarkdown)
}

func (r *reader) leaf(leaf gjson.Result, inCode bool) run {
	var kind, text string
	var look style
	leaf.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			kind = value.Str
		case "text":
			text = value.Str
		case "style":
			look = parseStyle(value)
		}
		return true
	})
	get := func(key string) string { return leaf.Get(key).String() }
	switch kind {
	case "text":
	case "user":
		text = r.mention(Person, get("user_id"), "")
	case "channel":
		text = r.mention(Conversation, get("channel_id"), "")
	case "usergroup":
		text = r.mention(Group, get("usergroup_id"), "")
	case "broadcast":
		text = "@" + get("range")
	case "emoji":
		text = ":" + get("name") + ":"
		if tone := get("skin_tone"); tone != "" {
			text += ":skin-tone-" + tone + ":"
		}
	case "date":
		text = date(get("timestamp"), get("fallback"))
	default: // a link, or one of the many kinds that point to something
		label := cmp.Or(text, get("label"), get("name"), get("value"))
		if look&code != 0 && !inCode && !isSpelledOut(get("url"), label) {
			label, look = codeSpan(label), look&^code
		}
		text = cmp.Or(r.link(get("url"), label), r.note(kind, cmp.Or(get("file_id"), get("team_id"), get("id"))))
		if inCode && label != "" && isSpelledOut(get("url"), label) {
			text = label
		}
	}
	if r.forSearch {
		look = 0
	}
	return run{text, look}
}

func parseStyle(value gjson.Result) (look style) {
	for _, known := range styles {
		if value.Get(known.name).Bool() {
			look |= known.style
		}
	}
	return look
}
