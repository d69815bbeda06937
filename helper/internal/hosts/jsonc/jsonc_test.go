package jsonc

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// document makes an object as people and programs write them.
func document(r *rand.Rand) string {
	space := func() string {
		return pick(r, "", " ", "\n", "\n  ", "\n\n\t", " // note, }\n  ", " /* a\n b */ ", "/* c */\n")
	}
	var members []string
	for i := range r.IntN(4) {
		value := pick(r, "1", `"}"`, "{}", "[1, 2]", "{\n    \"x\": null\n  }")
		members = append(members, fmt.Sprintf(`%s"k%d": %s%s`, space(), i, value, pick(r, "", "", " ")))
	}
	text := "{" + strings.Join(members, ",")
	if len(members) > 0 {
		text += pick(r, "", "", ",")
	}
	text = pick(r, "", byteOrderMark, "// top\n") + text + space() + "}" + pick(r, "", "\n")
	return strings.ReplaceAll(text, "\n", pick(r, "\n", "\r\n"))
}

func find(t *testing.T, text string) *List {
	t.Helper()
	list, err := Find(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return list
}

func TestRemoveUndoesAppend(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	value := map[string]any{"args": []any{"a"}}
	for range 5000 {
		text := document(r)
		edited, err := find(t, text).Append("slack", value)
		if err != nil {
			t.Fatal(err)
		}
		list := find(t, edited)
		last := len(list.Entries) - 1
		if list.Index("slack") != last || !reflect.DeepEqual(list.Entries[last].Value(), value) {
			t.Fatalf("%q became %q", text, edited)
		}
		if back := list.Remove(last); back != text {
			t.Fatalf("%q became %q, and then %q", text, edited, back)
		}
	}
}

func TestRemoveKeepsTheRest(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		text := document(r)
		list := find(t, text)
		for i, entry := range list.Entries {
			edited := list.Remove(i)
			left := find(t, edited)
			if len(left.Entries) != len(list.Entries)-1 || left.Index(entry.Key) >= 0 || strings.Count(edited, "/") != strings.Count(text, "/") {
				t.Fatalf("%q without %s is %q", text, entry.Key, edited)
			}
		}
	}
}

func TestAppendFollowsTheLayout(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                        `{"b": [1]}`,
		`{"a": 1}`:                  `{"a": 1, "b": [1]}`,
		"{\n\t\"a\": 1 // why\n}\n": "{\n\t\"a\": 1, // why\n\t\"b\": [\n\t  1\n\t]\n}\n",
		"{\r\n  \"a\": 1,\r\n}":     "{\r\n  \"a\": 1,\r\n  \"b\": [\r\n    1\r\n  ],\r\n}",
	} {
		if got, err := find(t, text).Append("b", []int{1}); got != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", text, got, err, want)
		}
	}
}
