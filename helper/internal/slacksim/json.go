package slacksim

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/sjson"

	"slackhand/helper/message"
)

// object is a JSON object in the making.
type object = map[string]any

// rawJSON is JSON text that is encoded as it is.
type rawJSON string

// MarshalJSON implements json.Marshaler.
func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	check(encoder.Encode(value))
	return strings.TrimSuffix(text.String(), "\n")
}

// with returns the JSON text with one value set.
func with(raw, path string, value any) string {
	changed, err := sjson.SetRaw(raw, path, encode(value))
	check(err)
	return changed
}

// without returns the JSON text with some values removed.
func without(raw string, paths ...string) string {
	for _, path := range paths {
		changed, err := sjson.Delete(raw, path)
		check(err)
		raw = changed
	}
	return raw
}

// marker writes a timestamp that may be none.
func marker(ts message.TS) string {
	if ts == 0 {
		return "0000000000.000000"
	}
	return ts.String()
}

// each converts a list, and never gives nil, which JSON would show as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func check(err error) {
	if err != nil {
		panic("slacksim: " + err.Error())
	}
}
