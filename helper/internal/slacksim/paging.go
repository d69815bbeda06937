package slacksim

import (
	"encoding/base64"
	"fmt"
)

// cursor is a place in a listing: an offset, or for messages a ts, so that
// changes between two pages shift nothing.
type cursor struct {
	place int64
	page  int
}

// cursorScope ties a cursor to the listing that gave it out.
func (r *request) cursorScope() string { return r.call.Method + r.arg("channel") + r.arg("ts") }

func (r *request) cursor() (cursor, error) {
	var c cursor
	if r.arg("cursor") == "" {
		return c, nil
	}
	text, _ := base64.StdEncoding.DecodeString(r.arg("cursor")) // what does not decode does not scan
	var scope string
	if _, err := fmt.Sscan(string(text), &scope, &c.place, &c.page); err != nil || scope != r.cursorScope() || c.place < 0 {
		return c, refusal("invalid_cursor")
	}
	return c, nil
}

func (r *request) cursorAfter(c cursor, place int64) string {
	return base64.StdEncoding.EncodeToString(fmt.Append(nil, r.cursorScope(), " ", place, c.page+1))
}

func (r *request) pageSize(c cursor, usual, most int) int {
	size := r.number("limit", usual, most)
	switch {
	case !r.switches[ShortPages]:
		return size
	case c.page == 1:
		return 0
	default:
		return (size + 1) / 2
	}
}

// paged answers with one page of the items under the key.
func paged[Item, Shown any](r *request, key string, items []Item, usual, most int, show func(Item) Shown) (object, error) {
	c, err := r.cursor()
	if err != nil {
		return nil, err
	}
	start := min(int(c.place), len(items))
	end, next := min(start+r.pageSize(c, usual, most), len(items)), ""
	if end < len(items) {
		next = r.cursorAfter(c, int64(end))
	}
	return object{key: each(items[start:end], show), "response_metadata": object{"next_cursor": next}}, nil
}

func same[T any](value T) T { return value }
