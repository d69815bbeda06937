package archive

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"slackhand/helper/fault"
)

// hit is a match, and with that a cursor. Matches are put in order a window at
// a time: the IDs from floor to top.
type hit struct {
	id, ts, score int64
	top, floor    int64
}

// ordered makes a window of matches.
func ordered(window []hit, floor, top int64) []hit {
	for i := range window {
		window[i].floor, window[i].top = floor, top
	}
	slices.SortFunc(window, byRank)
	return window
}

func byRank(a, b hit) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.ts, a.ts), cmp.Compare(b.id, a.id))
}

func (h hit) cursor() string {
	var parts []string
	for _, number := range []int64{h.floor, h.id - h.floor, h.top - h.id, h.ts, h.score} {
		parts = append(parts, strconv.FormatInt(number, 36))
	}
	return strings.Join(parts, ".")
}

func parseCursor(cursor string) (hit, error) {
	if cursor == "" {
		return hit{}, nil
	}
	var numbers []int64
	parts := strings.Split(cursor, ".")
	for _, part := range parts {
		if number, err := strconv.ParseInt(part, 36, 62); err == nil && number >= 0 {
			numbers = append(numbers, number)
		}
	}
	if len(parts) != 5 || len(numbers) != 5 {
		return hit{}, fault.New(fault.Invalid, "the cursor is not one that a search gave").Then("pass it unchanged, or search without one")
	}
	id := numbers[0] + numbers[1]
	return hit{floor: numbers[0], id: id, top: id + numbers[2], ts: numbers[3], score: numbers[4]}, nil
}
