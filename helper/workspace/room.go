package workspace

import (
	"cmp"
	"math"
	"strings"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// room is what is left of a page.
type room struct{ count, bytes int }

const minPageBytes = 1000

func (p Paging) room(usualLimit int) (room, error) {
	if p.Limit < 0 || p.Limit > MaxLimit {
		return room{}, fault.New(fault.Invalid, "limit must be between 1 and %d, not %d", MaxLimit, p.Limit)
	}
	return room{cmp.Or(p.Limit, usualLimit), max(cmp.Or(p.MaxBytes, math.MaxInt), minPageBytes)}, nil
}

// take uses up room, if there is enough.
func (r *room) take(count, bytes int) bool {
	if count > r.count || bytes > r.bytes {
		return false
	}
	r.count, r.bytes = r.count-count, r.bytes-bytes
	return true
}

// most is how many messages could still fit, were they all short.
func (r room) most() int { return min(r.count, r.bytes/lineBytes+1) }

// lineBytes is what a message takes in print beyond its text and names: its ts,
// its time, a date line and marks.
const lineBytes = 50

// printedSize is a little more than a message takes in print.
func printedSize(m message.Message) int {
	text := cmp.Or(m.Snippet, m.Text)
	size := lineBytes + len(m.UserName) + len(text) + 4*strings.Count(text, "\n")
	for _, reaction := range m.Reactions {
		size += len(reaction.Name) + 8
	}
	if m.IsReply() {
		size += 28
	}
	return size
}

// headingSize is what it takes in print to say where a message lies.
func headingSize(m message.Message) int {
	return len(m.Channel) + len(m.ChannelName) + len(m.Workspace) + 8
}

// cut shortens a message to fit, between two characters, and marks that it goes on.
func cut(m message.Message, bytes int) message.Message {
	whole := m.Text
	for end := min(len(whole), bytes); printedSize(m) > bytes && end > utf8.UTFMax; end = end * 9 / 10 {
		for end < len(whole) && !utf8.RuneStart(whole[end]) {
			end--
		}
		m.Text = whole[:end]
	}
	m.Continues = len(m.Text) < len(whole)
	return m
}

// share takes from each list in turn for as long as take agrees, and returns how many each gave.
func share[T any](lists [][]T, take func(list int, item T) bool) []int {
	taken := make([]int, len(lists))
	for round, more := 0, true; more; round++ {
		more = false
		for i, list := range lists {
			if taken[i] == round && round < len(list) && take(i, list[round]) {
				taken[i]++
				more = true
			}
		}
	}
	return taken
}

// excerpt gives a long message a snippet of its beginning.
func excerpt(m message.Message, maxRunes int) message.Message {
	if runes := []rune(m.Text); len(runes) > maxRunes {
		m.Snippet = string(runes[:maxRunes]) + "…"
	}
	return m
}
