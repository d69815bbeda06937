package wire

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/plaintext"
	"slackhand/helper/message"
)

const (
	fenceStart = "```forum"
	maxHeader  = 16 << 10
	// MaxFile is the size, in bytes, of the largest attachment that is read.
	MaxFile = 1<<20 + maxHeader
)

var (
	fence     = plaintext.Pattern("(?s)" + fenceStart + `[ \t\r\n]*(\{.*?\})[ \t\r\n]*` + "```")
	autoLink  = plaintext.Pattern(`<([a-zA-Z][a-zA-Z0-9+.-]*:[^<>|]*)(?:\|([^<>]*))?>`)
	fileName  = plaintext.Pattern(`^forum-[0-9A-Za-z]{26}\.(md|json)$`)
	headerKey = plaintext.Pattern(`^[A-Za-z][A-Za-z0-9_]*$`)
	entities  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&#39;", "'", "&quot;", `\"`, "&amp;", "&")
)

// HasFence reports whether a message's text sets out to hold an envelope.
func HasFence(text string) bool { return strings.Contains(text, fenceStart) }

// IsAttachment reports whether a file's name is that of an envelope.
func IsAttachment(name string) bool { return fileName().MatchString(name) }

// ReadFence reads the envelope in a message's text, as Slack returns it.
func ReadFence(text string) (Envelope, error) {
	match := fence().FindStringSubmatch(text)
	if match == nil {
		return Envelope{}, errors.New("the fence holds no JSON object")
	}
	// Slack's changes are undone before the JSON is read, so that they cannot
	// be confused with an entity or a link that the writer escaped.
	unlinked := autoLink().ReplaceAllStringFunc(match[1], func(link string) string {
		part := autoLink().FindStringSubmatch(link)
		return cmp.Or(part[2], part[1])
	})
	return readJSON(entities.Replace(unlinked))
}

// ReadAttachment reads an envelope's file.
func ReadAttachment(name, content string) (Envelope, error) {
	if len(content) > MaxFile {
		return Envelope{}, errors.New("the attachment is too large")
	}
	if strings.HasSuffix(name, ".json") {
		return readJSON(content)
	}
	header, body, err := splitDocument(content)
	if err != nil {
		return Envelope{}, err
	}
	// A writer that gives the body's size means every byte of it.
	if size := header["bytes"]; size.Type == gjson.Number && size.Int() == int64(len(body)-1) {
		body = body[1:]
	} else {
		body = strings.TrimSpace(body)
	}
	header["body"] = gjson.Result{Type: gjson.String, Str: body}
	return decode(header)
}

func readJSON(text string) (Envelope, error) {
	if !gjson.Valid(text) {
		return Envelope{}, errors.New("the envelope is not JSON")
	}
	return decode(gjson.Parse(text).Map())
}

// splitDocument reads the lines between two "---", each a key and a JSON value.
func splitDocument(content string) (map[string]gjson.Result, string, error) {
	header, read := map[string]gjson.Result{}, 0
	for line := range strings.Lines(content) {
		isFirst := read == 0
		read += len(line)
		isRule := line == "---\n" || line == "---\r\n"
		if read > maxHeader || isFirst && !isRule {
			break
		}
		if isFirst {
			continue
		}
		if isRule {
			return header, content[read:], nil
		}
		key, text, _ := strings.Cut(line, ":")
		value := gjson.Parse(text)
		if _, repeated := header[key]; repeated || !headerKey().MatchString(key) || !gjson.Valid(text) || value.Type == gjson.Null || value.IsObject() {
			return nil, "", errors.New("the attachment's header has a malformed line")
		}
		header[key] = value
	}
	return nil, "", errors.New("the attachment has no header")
}

// fields reads an envelope's values, and remembers the first one that is wrong.
type fields struct {
	values  map[string]gjson.Result
	problem error
}

func (f *fields) require(holds bool, key string) {
	if !holds && f.problem == nil {
		f.problem = fmt.Errorf("%q is missing or malformed", key)
	}
}

// optional returns a value that is of the wanted type or absent.
func (f *fields) optional(key string, wanted gjson.Type) gjson.Result {
	value := f.values[key]
	f.require(value.Type == wanted || value.Type == gjson.Null, key)
	return value
}

func (f *fields) text(key string) string {
	return strings.TrimSpace(strings.ToValidUTF8(f.optional(key, gjson.String).Str, "\ufffd"))
}

func decode(values map[string]gjson.Result) (Envelope, error) {
	f := &fields{values: values}
	e := Envelope{Kind: Kind(f.text("kind")), ID: f.text("id"), From: f.text("from")}
	f.require(values["v"].Num == 1, "v")
	sent := f.text("sent")
	f.require(len(sent) >= 10 && len(sent) <= 24, "sent")
	switch {
	case e.Kind.Announces():
		f.announcement(&e)
	case e.Kind == Task:
		f.task(&e)
	default:
		ok := values["ok"]
		f.require(ok.IsBool() || ok.Type == gjson.Null, "ok")
		e.Task, e.Failed = f.text("task"), e.Kind == Error || e.Kind == Result && ok.Type == gjson.False
		if e.Kind == Accept {
			e.Hash = fmt.Sprintf("%.64s", f.text("hash"))
		}
	}
	if !e.Kind.Announces() {
		body := f.optional("body", gjson.String)
		f.require(body.Type == gjson.String || !e.Kind.NeedsBody(), "body")
		e.Body = strings.ToValidUTF8(body.Str, "\ufffd")
	}
	if err := cmp.Or(f.problem, e.Check()); err != nil {
		return Envelope{}, err
	}
	return e, nil
}

func (f *fields) announcement(e *Envelope) {
	f.require(f.text("name")+"@"+f.text("host") == e.From, "name")
	if e.Kind == Presence {
		state := f.text("state")
		f.require(state == "listening" || state == "idle" || state == "here" || state == "away" || state == "gone", "state")
		e.Gone = state == "gone"
	}
	list := f.values["capabilities"]
	f.require(list.IsArray() || list.Type == gjson.Null, "capabilities")
	if list.IsArray() || e.Kind == Register {
		e.Capabilities = []string{}
	}
	for _, capability := range list.Array() {
		e.Capabilities = append(e.Capabilities, strings.TrimSpace(strings.ToValidUTF8(capability.Str, "\ufffd")))
	}
}

func (f *fields) task(e *Envelope) {
	tag, depth := f.text("tag"), f.optional("depth", gjson.Number)
	e.To, e.Title, e.Capability = f.text("to"), OneLine(f.text("title")), cmp.Or(tag, f.text("capability"))
	e.Parent, e.Depth = f.text("parent"), int(depth.Int())
	f.require(tag == "" || e.To == Anyone, "tag")
	f.require(float64(e.Depth) == depth.Num, "depth")
	if text := f.text("deadline"); text != "" {
		deadline, err := time.Parse(time.RFC3339, text)
		if err != nil {
			deadline, err = time.Parse(time.DateOnly, text)
		}
		f.require(err == nil, "deadline")
		e.Deadline = max(message.At(deadline.Truncate(time.Millisecond)), 1000) // zero would mean none
	}
}
