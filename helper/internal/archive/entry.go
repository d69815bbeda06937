package archive

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive/journal"
	"slackhand/helper/message"
)

// MaxMessageBytes limits one message's JSON. Slack cuts text at 40,000 characters.
const MaxMessageBytes = 4 << 20

// The kinds of entry.
const (
	kindHeader       = "log"
	kindMessage      = "message"
	kindConversation = "conversation"
	kindPerson       = "person"
	kindState        = "state"
	kindFileText     = "file_text"
	kindLost         = "lost"
	kindPurged       = "purged"
)

// entry is one line of the log. It holds all that is known of its subject, so
// the last entry about a subject is the truth.
type entry struct {
	kind     string
	id       string     // of a message, its conversation
	ts       message.TS // of a message
	observed message.TS // when Slack held data
	deleted  message.TS // when a message was seen to be gone
	data     string     // JSON on one line; empty for a message known only to be gone

	at     journal.Position
	parsed *message.Record // of data, if the writer had it at hand
}

func (e entry) key() message.Key { return message.Key{Channel: e.id, TS: e.ts} }

func (e *entry) appendLine(line []byte) []byte {
	line = append(append(append(line, `{"kind":"`...), e.kind...), `","id":`...)
	line = gjson.AppendJSONString(line, e.id)
	line = appendTS(line, `,"ts":"`, e.ts)
	line = appendTS(line, `,"observed":"`, e.observed)
	line = appendTS(line, `,"deleted":"`, e.deleted)
	if e.data != "" {
		line = append(append(line, `,"data":`...), e.data...)
	}
	return append(line, '}')
}

// appendTS writes what TS.String does, several times as fast.
func appendTS(line []byte, key string, ts message.TS) []byte {
	const second = 1_000_000
	if ts == 0 {
		return line
	}
	line = strconv.AppendInt(append(line, key...), int64(ts/second), 10)
	point := len(line)
	line = strconv.AppendInt(line, int64(second+ts%second), 10)
	line[point] = '.' // in place of the 1 that kept the zeros
	return append(line, '"')
}

func linesOf(entries []entry) []journal.Line {
	lines := make([]journal.Line, len(entries))
	for i := range entries {
		lines[i] = entries[i].appendLine
	}
	return lines
}

func decodeEntry(line string, at journal.Position) entry {
	e := entry{at: at}
	// Data comes last, and no string before it can hold a bare quote.
	head, data, found := strings.Cut(line, `,"data":`)
	if found {
		e.data = strings.TrimSuffix(data, "}")
	}
	gjson.Parse(head).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "kind":
			e.kind = value.Str
		case "id":
			e.id = value.Str
		case "ts":
			e.ts = message.OptionalTS(value.Str)
		case "observed":
			e.observed = message.OptionalTS(value.Str)
		case "deleted":
			e.deleted = message.OptionalTS(value.Str)
		}
		return true
	})
	return e
}

// record gives a message's entry in the form that callers use.
func (e entry) record() message.Record {
	var record message.Record
	if e.parsed != nil && e.parsed.Raw == e.data {
		record = *e.parsed
	} else {
		record, _ = message.ParseRecord(e.id, e.data) // fails only for an entry without data
	}
	record.Channel, record.TS, record.Deleted = e.id, e.ts, e.deleted != 0
	return record
}

// Storable checks a JSON object of Slack's, and returns it on one line and without secrets.
func Storable(raw string) (string, error) {
	raw = strings.TrimSpace(raw)
	if len(raw) > MaxMessageBytes {
		return "", fault.New(fault.Invalid, "an item is larger than %d MiB", MaxMessageBytes>>20)
	}
	if !strings.HasPrefix(raw, "{") || !gjson.Valid(raw) {
		return "", fault.New(fault.Invalid, "an item is not a JSON object")
	}
	if strings.Contains(raw, "\n") {
		raw = gjson.Get(raw, "@ugly").Raw
	}
	if !utf8.ValidString(raw) {
		raw = strings.ToValidUTF8(raw, "\ufffd")
	}
	return Scrub(raw), nil
}

var secretForms = sync.OnceValues(func() (parameter, bare *regexp.Regexp) {
	const ampersand, token = `(?:&amp;|&|\\u0026(?:amp;)?)`, `(?:[\w%-]|\.\w)*`
	return regexp.MustCompile(`(\?|` + ampersand + `)(?:t|token)=xox[a-z][.-]` + token + `(` + ampersand + `)?`),
		regexp.MustCompile(`xoxe(?:\.xox[a-z])?-` + token)
})

// Scrub removes the tokens that exports put into file URLs, from JSON or text.
// It also finds those that people pasted or that another URL wraps.
func Scrub(text string) string {
	if !strings.Contains(text, "xox") {
		return text
	}
	parameter, bare := secretForms()
	text = parameter.ReplaceAllStringFunc(text, func(found string) string {
		if around := parameter.FindStringSubmatch(found); around[2] != "" {
			return around[1]
		}
		return ""
	})
	return bare.ReplaceAllLiteralString(text, "REMOVED")
}
