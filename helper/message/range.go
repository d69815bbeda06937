package message

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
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

var (
	offsetForm = regexp.MustCompile(`^([-+]?)([0-9]{1,5}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?|mo|months?|y|years?)( ago)?$`)
	epochForm  = regexp.MustCompile(`^(0|[0-9]{9,10}(\.[0-9]{1,6})?)$`)
	millisForm = regexp.MustCompile(`^[0-9]{13}$`)
	yearLast   = regexp.MustCompile(`^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}$`)

	// A layout with no length stands for one moment.
	layouts = []struct {
		layout              string
		years, months, days int
	}{
		{layout: "2006-1-2", days: 1}, {layout: "2006/1/2", days: 1}, {layout: "20060102", days: 1},
		{layout: "2006-01", months: 1}, {layout: "2006", years: 1},
		{layout: "2006-1-2T15:04:05Z07:00"}, {layout: "2006-1-2T15:04:05Z0700"}, {layout: "2006-1-2T15:04Z07:00"},
		{layout: "2006-1-2T15:04:05"}, {layout: "2006-1-2T15:04"},
	}
)

// ParseTime reads a date, a month, a year, RFC 3339, an epoch, a ts, today,
// yesterday, or an offset such as -7d or +2h; an offset with no sign lies in
// the past. It returns the span that the text names: a whole day for a date,
// one moment for a time.
func ParseTime(text string, now time.Time) (Range, error) {
	text = strings.ToLower(Trim(text))
	switch {
	case text == "now":
		return moment(now), nil
	case text == "today":
		return ParseTime(now.Format(time.DateOnly), now)
	case text == "yesterday":
		return ParseTime(now.AddDate(0, 0, -1).Format(time.DateOnly), now)
	case epochForm.MatchString(text):
		return moment(OptionalTS(text).Time()), nil
	case millisForm.MatchString(text):
		return ParseTime(text[:10]+"."+text[10:], now)
	case yearLast.MatchString(text):
		return Range{}, fmt.Errorf("%q could be day first or month first: write it as YYYY-MM-DD", text)
	}
	if match := offsetForm.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[2])
		if match[1] != "+" {
			count = -count
		}
		return moment(shift(now, count, match[3])), nil
	}
	for _, form := range layouts {
		start, err := time.ParseInLocation(form.layout, strings.ToUpper(strings.Replace(text, " ", "t", 1)), now.Location())
		if err != nil {
			continue
		}
		if end := start.AddDate(form.years, form.months, form.days); end.After(start) {
			return Range{moment(start).Since, moment(end.Add(-time.Microsecond)).Until}, nil
		}
		return moment(start), nil
	}
	return Range{}, fmt.Errorf("%q is not a time: use a date (2026-10-20), RFC 3339, an epoch, a ts or an offset (-7d)", text)
}

// moment never ends at zero, which would leave the range open.
func moment(at time.Time) Range { return Range{At(at), max(At(at), 1)} }

func shift(from time.Time, count int, unit string) time.Time {
	switch {
	case unit[0] == 'y':
		return from.AddDate(count, 0, 0)
	case strings.HasPrefix(unit, "mo"):
		return from.AddDate(0, count, 0)
	case unit[0] == 'w':
		return from.AddDate(0, 0, 7*count)
	case unit[0] == 'd':
		return from.AddDate(0, 0, count)
	}
	length, _ := time.ParseDuration("1" + unit[:1])
	return from.Add(time.Duration(count) * length)
}
