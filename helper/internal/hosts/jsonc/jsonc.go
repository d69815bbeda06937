// Package jsonc adds and removes entries in JSON that may hold comments. It
// touches no other byte, so removing what was added gives back the same text.
package jsonc

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const byteOrderMark = "\uFEFF"

// List is one object or array of a document.
type List struct {
	Entries []Entry

	text     string // the whole document
	close    int    // the offset of the closing bracket
	tail     int    // where the space before that bracket starts
	isObject bool
}

// Entry is a member of an object, or an element of an array, which has no Key.
type Entry struct {
	Key string

	value        hujson.Value
	start, comma int // comma is 0 when none follows
}

// Value decodes the entry as encoding/json does.
func (e Entry) Value() (value any) {
	standard := e.value.Clone()
	standard.Standardize()
	_ = json.Unmarshal(standard.Pack(), &value) // it has been parsed once
	return value
}

// Find returns the object or array that the keys lead to, or nil if one is missing.
func Find(text string, keys ...string) (*List, error) {
	// Spaces in place of the mark keep every offset right.
	value, err := hujson.Parse([]byte(strings.Replace(text, byteOrderMark, "   ", 1)))
	if err != nil {
		return nil, err
	}
	list, name := newList(text, value), "the top level"
	for _, key := range keys {
		if list == nil || !list.isObject {
			return nil, fmt.Errorf("%s is not an object", name)
		}
		i := list.Index(key)
		if i < 0 {
			return nil, nil
		}
		list, name = newList(text, list.Entries[i].value), fmt.Sprintf("%q", key)
	}
	if list == nil {
		return nil, fmt.Errorf("%s is not an object or a list", name)
	}
	return list, nil
}

func newList(text string, value hujson.Value) *List {
	list := &List{text: text, close: value.EndOffset - 1}
	switch inner := value.Value.(type) {
	case *hujson.Object:
		list.isObject, list.tail = true, list.close-len(inner.AfterExtra)
		for _, member := range inner.Members {
			key := member.Name.Value.(hujson.Literal).String()
			list.Entries = append(list.Entries, Entry{Key: key, value: member.Value, start: member.Name.StartOffset})
		}
	case *hujson.Array:
		list.tail = list.close - len(inner.AfterExtra)
		for _, element := range inner.Elements {
			list.Entries = append(list.Entries, Entry{value: element, start: element.StartOffset})
		}
	default:
		return nil
	}
	for i, entry := range list.Entries {
		if after := entry.value.EndOffset + len(entry.value.AfterExtra); text[after] == ',' {
			list.Entries[i].comma = after
		}
	}
	return list
}

// Index returns the place of the entry that counts for a key, the last, or -1.
func (l *List) Index(key string) int {
	for i, entry := range slices.Backward(l.Entries) {
		if entry.Key == key {
			return i
		}
	}
	return -1
}

// Append returns the document with one more entry at the list's end, laid out
// like its neighbours. An array takes the key "".
func (l *List) Append(key string, value any) (string, error) {
	if l.isObject == (key == "") {
		return "", fmt.Errorf("an object and a list are mixed up on line %d", 1+strings.Count(l.text[:l.close], "\n"))
	}
	at := l.tail + len(strings.TrimRight(l.text[l.tail:l.close], " \t\r\n"))
	lineEnd := strings.IndexAny(l.text[at:l.close], "\r\n")
	lead := ""
	switch {
	case lineEnd >= 0:
		at += lineEnd
		lead = "\n" + l.indentAt(l.close) + "  "
		if len(l.Entries) > 0 {
			lead = "\n" + l.indentAt(l.Entries[len(l.Entries)-1].start)
		}
	case len(l.Entries) > 0:
		lead = " "
	}
	entry, err := format(key, value, lead)
	if err != nil {
		return "", err
	}
	if l.text[at] == '\r' {
		entry = strings.ReplaceAll(entry, "\n", "\r\n")
	}
	if len(l.Entries) == 0 {
		return l.text[:at] + entry + l.text[at:], nil
	}
	last := l.Entries[len(l.Entries)-1]
	if last.comma > 0 {
		return l.text[:at] + entry + "," + l.text[at:], nil
	}
	end := last.value.EndOffset
	return l.text[:end] + "," + l.text[end:at] + entry + l.text[at:], nil
}

// format writes an entry after lead, on several lines if lead starts one.
func format(key string, value any, lead string) (string, error) {
	indent, multiline := strings.CutPrefix(lead, "\n")
	encoded, err := json.Marshal(value)
	if multiline {
		encoded, err = json.MarshalIndent(value, indent, "  ")
	}
	text := string(encoded)
	if multiline && (text == "{}" || text == "[]") {
		// Left open, so that what goes into it gets lines of its own too.
		text = text[:1] + lead + text[1:]
	}
	if key != "" {
		text = string(hujson.String(key)) + ": " + text
	}
	return lead + text, err
}

func (l *List) indentAt(offset int) string {
	line := l.text[strings.LastIndexByte(l.text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// Remove returns the document without entry i. Comments around it stay.
func (l *List) Remove(i int) string {
	entry := l.Entries[i]
	before, after := strings.TrimRight(l.text[:entry.start], " \t"), l.text[entry.value.EndOffset:]
	if entry.comma > 0 {
		after = l.text[entry.value.EndOffset:entry.comma] + l.text[entry.comma+1:]
	}
	if strings.IndexAny(after, "\r\n") == 0 {
		before = strings.TrimSuffix(strings.TrimSuffix(before, "\n"), "\r")
	}
	if entry.comma == 0 && i > 0 {
		comma := l.Entries[i-1].comma
		before = before[:comma] + before[comma+1:]
	}
	return before + after
}
