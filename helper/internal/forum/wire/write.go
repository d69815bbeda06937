package wire

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"slackhand/helper/internal/markup"
)

// What every generation of reader takes in a fence.
const (
	maxFencedBody = 2000
	maxMessage    = 4000
)

// Parcel is an envelope as it goes to Slack.
type Parcel struct {
	Text     string // final mrkdwn, in which Slack finds no link, mention or emoji to rewrite
	FileName string // empty when the text carries it all
	File     string
}

// Pack writes the envelope in a fence when it fits. Otherwise it is attached,
// and the fence holds the start of the body for readers that take no files.
func (e Envelope) Pack(sent time.Time) Parcel {
	if length(e.Body) <= maxFencedBody && !strings.Contains(e.Body, "```") {
		if text := e.fenced(sent); length(text) <= maxMessage {
			return Parcel{Text: text}
		}
	}
	parcel := Parcel{FileName: e.fileName()}
	var header strings.Builder
	for _, field := range e.fields(sent) {
		header.WriteString(field[0] + ": " + field[1] + "\n")
	}
	parcel.File = fmt.Sprintf("---\n%sbytes: %d\n---\n\n%s", header.String(), len(e.Body), e.Body)
	e.Body = fmt.Sprintf("%.150s", strings.ReplaceAll(e.Body, "`", "'")) + e.pointerToFile()
	parcel.Text = e.fenced(sent)
	return parcel
}

func (e Envelope) fileName() string { return "forum-" + e.ID + ".md" }

func (e Envelope) pointerToFile() string { return "… (the whole text is in " + e.fileName() + ")" }

// IsShortened reports whether the body is only what Pack leaves in the fence beside an attachment.
func (e Envelope) IsShortened() bool { return strings.HasSuffix(e.Body, e.pointerToFile()) }

func (e Envelope) fenced(sent time.Time) string {
	var pairs []string
	for _, field := range e.fields(sent) {
		pairs = append(pairs, `"`+field[0]+`":`+field[1])
	}
	if e.Body != "" || e.Kind.NeedsBody() {
		pairs = append(pairs, `"body":`+quote(e.Body))
	}
	return markup.Escape(inert(e.Summary())) + "\n\n" + fenceStart + "\n{" + strings.Join(pairs, ",") + "}\n```"
}

// fields returns the keys and JSON values of all but the body.
func (e Envelope) fields(sent time.Time) [][2]string {
	const iso = "2006-01-02T15:04:05.000Z"
	all := [][2]string{{"v", "1"}}
	add := func(key, value string) { all = append(all, [2]string{key, value}) }
	text := func(key, value string) {
		if value != "" {
			add(key, quote(value))
		}
	}
	text("kind", string(e.Kind))
	text("id", e.ID)
	text("from", e.From)
	text("to", e.To)
	if e.Kind.Announces() {
		name, host, _ := strings.Cut(e.From, "@")
		text("name", name)
		text("host", host)
	}
	if e.Kind == Presence && e.Gone {
		text("state", "gone")
	} else if e.Kind == Presence {
		text("state", "idle") // older readers do not know "here"
	}
	text("sent", sent.UTC().Format(iso))
	text("title", e.Title)
	if e.To == Anyone {
		text("tag", e.Capability)
	} else {
		text("capability", e.Capability)
	}
	if e.Deadline != 0 {
		text("deadline", e.Deadline.Time().UTC().Format(iso))
	}
	text("task", e.Task)
	text("hash", e.Hash)
	if text("parent", e.Parent); e.Parent != "" {
		add("depth", fmt.Sprint(e.Depth))
	}
	if e.Kind == Result {
		add("ok", fmt.Sprint(!e.Failed))
	}
	if e.Kind.Announces() {
		quoted := make([]string, len(e.Capabilities))
		for i, capability := range e.Capabilities {
			quoted[i] = quote(capability)
		}
		add("capabilities", "["+strings.Join(quoted, ",")+"]")
	}
	return all
}

// Summary is the line that tells a person what the envelope does.
func (e Envelope) Summary() string {
	switch {
	case e.Gone:
		return e.From + " leaves the forum"
	case e.Kind == Register && len(e.Capabilities) > 0:
		return e.From + " joins the forum, and can do: " + strings.Join(e.Capabilities, ", ")
	case e.Kind == Register:
		return e.From + " joins the forum"
	case e.Kind.Announces():
		return e.From + " is around"
	case e.Kind == Task:
		return e.From + " asks " + Addressee(e.To, e.Capability) + ": " + e.Title
	case e.Failed:
		return e.From + " reports a failure" + gist(e.Body)
	}
	return e.From + " " + map[Kind]string{
		Accept: "accepts the task", Decline: "declines the task", Progress: "notes", Result: "reports success",
		Ack: "closes the task", Reopen: "reopens the task", Cancel: "cancels the task",
	}[e.Kind] + gist(e.Body)
}

// Addressee says in words whom a task is for.
func Addressee(to, capability string) string {
	switch {
	case to != Anyone:
		return to
	case capability == "":
		return "anyone"
	}
	return "anyone who can do " + capability
}

func gist(body string) string {
	const most = 100
	line := OneLine(body)
	if start := fmt.Sprintf("%.*s", most, line); start != line {
		line = start + "…"
	}
	if line == "" {
		return ""
	}
	return ": " + line
}

// lookalike returns a harmless twin of a character at which Slack could begin a
// link, a mention or a fence, and zero for any other.
func lookalike(text []rune, i int) rune {
	before, after := ' ', ' '
	if i > 0 {
		before = text[i-1]
	}
	if i+1 < len(text) {
		after = text[i+1]
	}
	switch char := text[i]; {
	case char == '`':
		return '\''
	case char == '.' && before != ' ' && unicode.IsLetter(after):
		return '․'
	case char == ':' && (after == '/' || unicode.IsLetter(before) && after != ' '):
		return '꞉'
	case char == '@' && !unicode.IsLetter(before) && !unicode.IsDigit(before):
		return '＠'
	}
	return 0
}

func inert(summary string) string {
	text := []rune(markup.Printable(summary))
	for i := range text {
		if twin := lookalike(text, i); twin != 0 {
			text[i] = twin
		}
	}
	return string(text)
}

// quote writes a JSON string with an escape for all that Slack might rewrite.
func quote(value string) string {
	var out strings.Builder
	text := []rune(value)
	for i, char := range text {
		isPlain := char >= ' ' && char <= '~' && !strings.ContainsRune("<>&", char) && lookalike(text, i) == 0
		// Slack turns emoji into their names, and one of them counts as a letter.
		isLetter := unicode.IsLetter(char) && char <= 0xffff && char != 'ℹ'
		switch {
		case char == '\n':
			out.WriteString(`\n`)
		case char == '"' || char == '\\':
			out.WriteString(`\` + string(char))
		case isPlain || isLetter:
			out.WriteRune(char)
		default:
			for _, unit := range utf16.AppendRune(nil, char) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	return `"` + out.String() + `"`
}
