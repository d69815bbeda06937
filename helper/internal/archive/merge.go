package archive

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/message"
)

// merge returns what is known of a message once two versions of it are seen.
// Which came first matters only between equally recent versions, and with
// anyOrder not even then.
func merge(stored, seen entry, anyOrder bool) entry {
	merged, other := seen, stored
	if stored.data != seen.data {
		order := slices.Compare(stored.recency(), seen.recency())
		if order == 0 && anyOrder {
			// Reactions and replies mostly add up, so the fuller one is the likelier to be newer.
			a, b := essence(stored.data), essence(seen.data)
			order = cmp.Or(len(a)-len(b), cmp.Compare(a, b))
		}
		if order > 0 {
			merged, other = stored, seen
		}
		merged.data = withHiddenFiles(merged.data, other.data)
	}
	// The text of a deleted root stays, while its thread lives on.
	if other.data != "" && other.deleted >= max(merged.observed, merged.deleted, 1) {
		merged.data = withThread(merged.data, other.data)
	}
	merged.observed = max(stored.observed, seen.observed)
	if merged.deleted = max(stored.deleted, seen.deleted); merged.deleted < merged.observed {
		merged.deleted = 0
	}
	return merged
}

// recency orders versions. An edit proves a version to be at least that recent,
// which matters as an export does not say when it was made.
func (e entry) recency() []message.TS {
	switch record := e.record(); {
	case e.data == "":
		return nil
	case record.Subtype == message.Tombstone:
		return []message.TS{0, e.deleted}
	default:
		return []message.TS{1, max(e.observed, record.Edited), e.observed, record.Edited}
	}
}

func withThread(raw, from string) string {
	for _, key := range []string{"thread_ts", "reply_count", "latest_reply"} {
		if value := gjson.Get(from, key); value.Exists() {
			raw, _ = sjson.SetRaw(raw, key, value.Raw) // fails only for a malformed path
		}
	}
	return raw
}

// withHiddenFiles puts back what is known of files that the free plan now hides.
func withHiddenFiles(raw, from string) string {
	const hidden = "hidden_by_limit"
	if !strings.Contains(raw, hidden) {
		return raw
	}
	for i, file := range gjson.Get(raw, "files").Array() {
		for _, known := range gjson.Get(from, "files").Array() {
			if file.Get("mode").Str == hidden && known.Get("id").Str == file.Get("id").Str {
				raw, _ = sjson.SetRaw(raw, "files."+strconv.Itoa(i), known.Raw)
			}
		}
	}
	return raw
}

// sameVersion reports whether a reader could tell two entries of a message apart.
func sameVersion(a, b entry) bool {
	return (a.deleted == 0) == (b.deleted == 0) && (a.data == b.data || essence(a.data) == essence(b.data))
}

// essence spells out what a message says, alike for the copies that history,
// events and exports give of it: they differ in their other keys, in order and
// escapes, in block IDs, and in whether they spell out empty values.
func essence(raw string) string {
	return canonical(gjson.Parse(raw), func(key string) bool {
		switch key {
		case "ts", "thread_ts", "user", "bot_id", "username", "subtype", "text", "blocks", "attachments", "files", "file",
			"edited", "reactions", "reply_count", "latest_reply", "pinned_to", "metadata", "room":
			return true
		}
		return false
	})
}

func canonical(value gjson.Result, counts func(key string) bool) string {
	if value.Type != gjson.JSON {
		if text := value.String(); text != "" && value.Type != gjson.False && value.Raw != "0" {
			return strconv.Itoa(len(text)) + ":" + text
		}
		return ""
	}
	var parts []string
	value.ForEach(func(key, inner gjson.Result) bool {
		innerCounts := counts
		if value.IsObject() {
			if !counts(key.Str) {
				return true
			}
			innerCounts = func(key string) bool { return key != "block_id" }
			if key.Str == "files" || key.Str == "file" {
				innerCounts = func(key string) bool { return key == "id" || key == "name" || key == "title" || key == "mode" }
			}
		}
		if text := canonical(inner, innerCounts); text != "" {
			parts = append(parts, key.Str+"("+text+")")
		}
		return true
	})
	if value.IsObject() {
		slices.Sort(parts)
	}
	return strings.Join(parts, "")
}
