package hosts

import (
	"fmt"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/hosts/jsonc"
)

// emptyDocument is what a missing or blank JSON file stands for.
const emptyDocument = "{\n}\n"

type jsonEditor struct{}

// container returns the keys of the object or array that holds the change,
// and the change's own key in it.
func (c change) container() (keys []string, key string) {
	if c.Kind == itemKind {
		return c.Keys, ""
	}
	return c.Keys[:len(c.Keys)-1], c.Keys[len(c.Keys)-1]
}

// locate returns the list that holds the change, and its index there or -1.
func locate(c change) (*jsonc.List, int, error) {
	keys, key := c.container()
	list, err := readList(c.Path, keys...)
	if list == nil {
		return nil, -1, err
	}
	if c.Kind == itemKind {
		return list, slices.IndexFunc(list.Entries, func(e jsonc.Entry) bool { return e.Value() == c.Value }), nil
	}
	return list, list.Index(key), nil
}

// readList returns an object or array in a JSON file, or nil if there is none.
func readList(path string, keys ...string) (*jsonc.List, error) {
	text, err := readText(path)
	if err != nil || strings.TrimSpace(text) == "" {
		return nil, err
	}
	list, err := jsonc.Find(text, keys...)
	return list, unreadable(path, err)
}

func unreadable(path string, err error) error {
	if err == nil {
		return nil
	}
	cause := strings.TrimPrefix(fmt.Sprint(err), "hujson: ")
	return fault.New(fault.Invalid, "cannot edit %s: %s", path, cause).Then("correct the file, then run this again")
}

func (jsonEditor) get(c change) (any, error) {
	list, i, err := locate(c)
	if i < 0 {
		return nil, err
	}
	return list.Entries[i].Value(), nil
}

func (jsonEditor) put(c change, made *scaffolding) error {
	text, err := made.file(c.Path)
	if err != nil {
		return err
	}
	if strings.TrimSpace(text) == "" {
		text += emptyDocument
		made.note(support{Kind: documentSupport, Path: c.Path})
	}
	if text, err = withEntry(text, c, made); err != nil {
		return unreadable(c.Path, err)
	}
	return writeText(c.Path, text)
}

// withEntry puts the change last in its container, which it creates if need be.
func withEntry(text string, c change, made *scaffolding) (string, error) {
	keys, key := c.container()
	list, err := jsonc.Find(text, keys...)
	switch {
	case err != nil:
		return "", err
	case list == nil:
		parent := change{Kind: memberKind, Path: c.Path, Keys: keys, Value: object{}}
		if c.Kind == itemKind {
			parent.Value = []any{}
		}
		if text, err = withEntry(text, parent, made); err != nil {
			return "", err
		}
		made.note(support{Kind: containerSupport, Path: c.Path, Keys: keys})
		return withEntry(text, c, made)
	case key != "" && list.Index(key) >= 0:
		return withEntry(list.Remove(list.Index(key)), c, made)
	}
	return list.Append(key, c.Value)
}

func (jsonEditor) remove(c change) error {
	list, i, err := locate(c)
	if i < 0 {
		return err
	}
	return writeText(c.Path, list.Remove(i))
}
