package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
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
	// In a Listing it is when Slack gave the oldest part.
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

// setback is a part of an operation that failed, while the rest went on.
type setback struct {
	subject string
	err     error
}

// maxNamed bounds the notes on setbacks, and the subjects in each.
const maxNamed = 5

// noteSetbacks gives each cause one note, however many subjects it struck.
func (p *Reach) noteSetbacks(verdict string, setbacks []setback) {
	cause := func(s setback) string {
		if fault.Is(s.err, fault.RateLimited, fault.Unavailable) {
			return string(fault.From(s.err).Code)
		}
		return cmp.Or(slack.Code(s.err), s.err.Error())
	}
	var causes []string
	alike := map[string][]setback{}
	for _, s := range setbacks {
		key := cause(s)
		if alike[key] == nil {
			causes = append(causes, key)
		}
		alike[key] = append(alike[key], s)
	}
	var others []setback
	for i, key := range causes {
		if i < maxNamed {
			p.note("%s %s: %v", subjectsOf(alike[key]), verdict, alike[key][0].err)
		} else {
			others = append(others, alike[key]...)
		}
	}
	if len(others) > 0 {
		p.note("%s also %s", subjectsOf(others), verdict)
	}
}

func subjectsOf(setbacks []setback) string {
	var subjects []string
	for _, s := range setbacks[:min(len(setbacks), maxNamed)] {
		subjects = append(subjects, s.subject)
	}
	if len(setbacks) > maxNamed {
		subjects = append(subjects, fmt.Sprintf("and %d more", len(setbacks)-maxNamed))
	}
	return strings.Join(subjects, ", ")
}

// mayPass reports whether a failure is worth coming back for with a cursor.
func mayPass(err error) bool {
	return fault.Is(err, fault.RateLimited, fault.Unavailable, fault.AuthFailed)
}
