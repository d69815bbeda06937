package workspace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Paging selects one page of a result.
type Paging struct {
	// Limit is the most results to return. Zero means the operation's default.
	Limit int
	// Cursor is the NextCursor of the page before, with the rest of the request unchanged.
	Cursor string
	// MaxBytes ends the page at about this much text. Zero means no such bound.
	MaxBytes int
}

// MaxLimit is the largest Limit.
const MaxLimit = 1_000_000

// Source says who gave an answer.
type Source string

// The sources.
const (
	Live    Source = "live"
	Archive Source = "archive"
	Mixed   Source = "archive+live"
)

func (s Source) and(other Source) Source {
	if s == "" || other == "" || s == other {
		return cmp.Or(s, other)
	}
	return Mixed
}

// Page is some messages, and how far they reach.
type Page struct {
	Messages []message.Message `json:"messages"`
	Reach
}

// Reach says where an answer came from, and what it leaves out.
type Reach struct {
	Source     Source `json:"source"`
	NextCursor string `json:"next_cursor"`
	// Range is the time that was asked for.
	Range message.Range `json:"range"`
	// Scope names what was read: a conversation, a thread, a person.
	Scope      string   `json:"scope,omitempty"`
	Workspaces []Origin `json:"workspaces"`
	// Notes say what is missing from the answer, and why.
	Notes []string `json:"notes,omitempty"`
}

func newPage(scope string, span message.Range) *Page {
	return &Page{Messages: []message.Message{}, Reach: Reach{Scope: scope, Range: span}}
}

// Origin is a workspace that a page draws on.
type Origin struct {
	Name string `json:"name"`
	URL  string `json:"url"`
	// AsOf is when the archive was last known to be complete, if it answered and ever was.
	AsOf time.Time `json:"as_of,omitzero"`
	// Since is from when on it is complete, if that is later than what was asked for.
	Since message.TS `json:"since,omitempty"`
}

func (p *Reach) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

func (p *Reach) drawsOn(t *team.Team) *Origin {
	index := slices.IndexFunc(p.Workspaces, func(o Origin) bool { return o.Name == t.Account.Name })
	if index < 0 {
		index = len(p.Workspaces)
		p.Workspaces = append(p.Workspaces, Origin{Name: t.Account.Name, URL: t.URL()})
	}
	return &p.Workspaces[index]
}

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
