package slacksim

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	domainPattern = `(?:[a-z0-9-]+\.)+(?:com|org|net|edu|gov|io|ai|co|dev|app|info|me|uk|de|es|fr|jp)\b`
	linkTail      = `(?:[^\s<>|"` + "`" + `]*[^\s<>|"'.,:;!?)\]}*_~` + "`" + `])`
)

var (
	entityPattern = regexp.MustCompile(`<(?:[@#!]|[a-zA-Z][a-zA-Z0-9+.-]*://|mailto:|tel:)[^<>\n]+>`)
	// The groups are an address with a scheme, an email address and a bare domain.
	barePattern = regexp.MustCompile(`(?i)(https?://` + linkTail + `)|\b([a-z0-9._%+-]+@(?:[a-z0-9-]+\.)+[a-z]{2,})\b|\b(` +
		domainPattern + `(?:/` + linkTail + `?)?)`)
	namePattern = regexp.MustCompile(`\B@[\w.-]*\w`)
	escaper     = strings.NewReplacer("&amp;", "&amp;", "&lt;", "&lt;", "&gt;", "&gt;", "&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Slack stores every emoji by name. These few stand for all.
	emojiNamer = strings.NewReplacer("🤖", ":robot_face:", "👍", ":+1:", "🎉", ":tada:", "🚀", ":rocket:", "✅", ":white_check_mark:", "😀", ":grinning:", "🔥", ":fire:")
)

// storedText is what Slack makes of posted text: entities stay, other angle
// brackets and ampersands are escaped, addresses become links and emoji
// names, in code too.
func (r *request) storedText(text string) string {
	full := r.arg("parse") == "full"
	plain := func(text string) string {
		text = emojiNamer.Replace(linkAddresses(text))
		if full || r.flag("link_names") {
			text = namePattern.ReplaceAllStringFunc(text, func(name string) string { return r.linkName(name, full) })
		}
		return text
	}
	if full {
		return plain(text)
	}
	var stored strings.Builder
	done := 0
	for _, at := range entityPattern.FindAllStringIndex(text, -1) {
		stored.WriteString(plain(text[done:at[0]]) + "<" + escaper.Replace(text[at[0]+1:at[1]-1]) + ">")
		done = at[1]
	}
	return stored.String() + plain(text[done:])
}

func linkAddresses(text string) string {
	// An escaped bracket ends an address as a real one does.
	text = strings.NewReplacer("&lt;", "<", "&gt;", ">").Replace(text)
	var linked strings.Builder
	done := 0
	for _, at := range barePattern.FindAllStringSubmatchIndex(text, -1) {
		address := escaper.Replace(text[at[0]:at[1]])
		switch {
		case at[4] >= 0:
			address = "mailto:" + address + "|" + address
		case at[6] >= 0:
			address = "http://" + address + "|" + address
		}
		linked.WriteString(escaper.Replace(text[done:at[0]]) + "<" + address + ">")
		done = at[1]
	}
	return linked.String() + escaper.Replace(text[done:])
}

func (r *request) linkName(name string, people bool) string {
	handle := name[1:]
	if handle == "here" || handle == "channel" || handle == "everyone" {
		return "<!" + handle + ">"
	}
	if at := slices.IndexFunc(r.groups, func(g group) bool { return g.handle == handle }); at >= 0 {
		return "<!subteam^" + r.groups[at].id + ">"
	}
	if p := r.personNamed(handle); people && p != nil {
		return "<@" + p.ID + ">"
	}
	return name
}

// reach is what a message does beyond being read.
type reach struct{ pings, links []string }

func (r *request) reachOf(raw string) reach {
	var found reach
	found.addText(gjson.Get(raw, "text").Str)
	var visit func(value gjson.Result)
	visit = func(value gjson.Result) {
		if value.Type != gjson.JSON {
			return
		}
		switch value.Get("type").Str {
		case "user", "usergroup":
			found.addText("<@" + value.Get("user_id").Str + value.Get("usergroup_id").Str + ">")
		case "broadcast":
			found.addText("<!" + value.Get("range").Str + ">")
		case "link", "image":
			found.addText("<" + escaper.Replace(value.Get("url").Str+value.Get("image_url").Str) + ">")
		case "mrkdwn", "markdown", "":
			text := r.storedText(value.Get("text").Str)
			if value.Get("type").Str == "mrkdwn" && !value.Get("verbatim").Bool() {
				text = namePattern.ReplaceAllStringFunc(text, func(name string) string { return r.linkName(name, false) })
			}
			found.addText(text)
		}
		for _, child := range value.Get("@values").Array() {
			visit(child)
		}
	}
	visit(gjson.Get(raw, "[blocks,attachments]"))
	return found
}

func (found *reach) addText(text string) {
	for _, id := range mentionedIDs(text) {
		if !slices.Contains(found.pings, id) {
			found.pings = append(found.pings, id)
		}
	}
	for _, entity := range entityPattern.FindAllString(text, -1) {
		target, _, _ := strings.Cut(entity[1:len(entity)-1], "|")
		target = unescaper.Replace(target)
		address, err := url.Parse(target)
		if err == nil && strings.HasPrefix(address.Scheme, "http") && !strings.HasSuffix(address.Host, ".slack.com") &&
			!slices.Contains(found.links, target) {
			found.links = append(found.links, target)
		}
	}
}

// noteReach records the pings that were not there before, and the links unless both previews are off.
func (r *request) noteReach(raw, before string) {
	found, earlier := r.reachOf(raw), r.reachOf(before).pings
	r.pings = append(r.pings, slices.DeleteFunc(found.pings, func(id string) bool { return slices.Contains(earlier, id) })...)
	if off := func(name string) bool { return r.arg(name) == "false" || r.arg(name) == "0" }; !off("unfurl_links") || !off("unfurl_media") {
		r.fetched = append(r.fetched, found.links...)
	}
}

// Pings returns whom messages sent through the API have notified: user and
// group IDs, "!here", "!channel" and "!everyone", once for each message.
func (w *Workspace) Pings() []string {
	defer w.lock()()
	return slices.Clone(w.pings)
}

// Fetched returns the outside links, in messages sent through the API, that
// Slack could have fetched for a preview. The simulator fetches nothing.
func (w *Workspace) Fetched() []string {
	defer w.lock()()
	return slices.Clone(w.fetched)
}
