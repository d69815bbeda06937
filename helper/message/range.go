package message

import (
	"cmp"
	"fmt"
	"time"
)

// Range is a span of time that includes both its ends. A zero end is open.
type Range struct {
	Since TS `json:"since,omitempty"`
	Until TS `json:"until,omitempty"`
}

// End is Until, or Latest where that is open.
func (r Range) End() TS { return cmp.Or(r.Until, Latest) }

// Contains reports whether ts lies in the range.
func (r Range) Contains(ts TS) bool { return r.Since <= ts && ts <= r.End() }

// IsEmpty reports whether the range ends before it begins.
func (r Range) IsEmpty() bool { return r.Since > r.End() }

// Intersect returns the time that both ranges hold.
func (r Range) Intersect(other Range) Range {
	both := Range{Since: max(r.Since, other.Since), Until: min(r.End(), other.End())}
	if both.Until == Latest {
		both.Until = 0
	}
	return both
}

// ParseRange reads two bounds, either of which may be empty. A day given as
// until is included whole. Days and clock times are in now's time zone.
func ParseRange(since, until string, now time.Time) (Range, error) {
	var bounds Range
	if Trim(since) != "" {
		span, err := ParseTime(since, now)
		if err != nil {
			return Range{}, fmt.Errorf("since: %w", err)
		}
		bounds.Since = span.Since
	}
	if Trim(until) != "" {
		span, err := ParseTime(until, now)
		if err != nil {
			return Range{}, fmt.Errorf("until: %w", err)
		}
		bounds.Until = span.Until
	}
	if bounds.IsEmpty() {
		return Range{}, fmt.Errorf("since (%s) is later than until (%s)", since, until)
	}
	return bounds, nil
}
