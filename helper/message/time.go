package message

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	offsetForm = regexp.MustCompile(`^([-+]|last |past |)([0-9]{1,5}|an? |) ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|wks?|weeks?|mo|months?|y|years?)( ago)?$`)
	epochForm  = regexp.MustCompile(`^(0|[0-9]{9,10}(\.[0-9]{1,6})?)$`)
	// finerEpoch is in milliseconds or microseconds, as in a permalink.
	finerEpoch = regexp.MustCompile(`^p?([0-9]{10})([0-9]{3}|[0-9]{6})$`)
	yearLast   = regexp.MustCompile(`^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}$`)

	// spelling evens out the ways to write one time.
	spelling = strings.NewReplacer("−", "-", "–", "-", ",", "", " utc", "z", " gmt", "z", " +", "+", " -", "-")

	// A layout with no unit stands for one moment.
	layouts = []struct{ layout, unit string }{
		{"2006-1-2", "d"}, {"2006/1/2", "d"}, {"2006.1.2", "d"}, {"20060102", "d"},
		{"Jan 2 2006", "d"}, {"January 2 2006", "d"}, {"2 Jan 2006", "d"}, {"2 January 2006", "d"},
		{"2006-01", "mo"}, {"Jan 2006", "mo"}, {"January 2006", "mo"}, {"2006", "y"},
		{"2006-1-2T15:04", "m"}, {"2006-1-2T15:04Z07:00", "m"}, {"2006-1-2T15:04Z0700", "m"},
		{"2006-1-2T15:04:05", ""}, {"2006-1-2T15:04:05Z07:00", ""}, {"2006-1-2T15:04:05Z0700", ""},
	}
)

// ParseTime reads a date, a month, a year, RFC 3339, an epoch, a ts, today,
// yesterday, a weekday, or an offset such as -7d or +2h; an offset with no sign
// lies in the past. It returns the span that the text names: a whole day for a
// date, a whole minute for 14:40, and otherwise one moment.
func ParseTime(typed string, now time.Time) (Range, error) {
	text := spelling.Replace(strings.ToLower(strings.Join(strings.Fields(Trim(typed)), " ")))
	if day, ok := namedDay(text, now); ok {
		text = day.Format(time.DateOnly)
	}
	text = finerEpoch.ReplaceAllString(text, "$1.$2")
	switch {
	case text == "now":
		return moment(now), nil
	case epochForm.MatchString(text):
		return moment(OptionalTS(text).Time()), nil
	case yearLast.MatchString(text):
		return Range{}, fmt.Errorf("%q could be day first or month first: write it as YYYY-MM-DD", typed)
	}
	if count, unit, ok := parseOffset(text); ok {
		return moment(shift(now, count, unit)), nil
	}
	if strings.Contains(text, ":") {
		text = strings.Replace(text, " ", "t", 1)
	}
	for _, form := range layouts {
		start, err := time.ParseInLocation(form.layout, strings.ToUpper(text), now.Location())
		if err == nil && form.unit == "" {
			return moment(start), nil
		} else if err == nil {
			return Range{moment(start).Since, moment(shift(start, 1, form.unit).Add(-time.Microsecond)).Until}, nil
		}
	}
	return Range{}, fmt.Errorf("%.60q is not a time: use a date (2026-10-20), RFC 3339, an epoch, a ts or an offset (-7d)", typed)
}

// namedDay reads today, yesterday, and a weekday as the latest such day.
func namedDay(text string, now time.Time) (time.Time, bool) {
	for back := range 8 {
		day := now.AddDate(0, 0, -back)
		weekday := strings.ToLower(day.Weekday().String())
		if text == weekday || back == 0 && text == "today" || back == 1 && text == "yesterday" || back > 0 && text == "last "+weekday {
			return day, true
		}
	}
	return now, false
}

func parseOffset(text string) (count int, unit string, ok bool) {
	match := offsetForm.FindStringSubmatch(text)
	if match == nil {
		return 0, "", false
	}
	sign, number, unit := match[1], match[2], match[3]
	count, err := strconv.Atoi(number)
	if err != nil { // "a week ago", "last week"
		count = 1
		if number == "" && len(sign) < len("last") {
			return 0, "", false
		}
	}
	if sign != "+" {
		count = -count
	}
	return count, unit, true
}

// moment never ends at zero, which would leave the range open.
func moment(at time.Time) Range { return Range{At(at), max(At(at), 1)} }

func shift(from time.Time, count int, unit string) time.Time {
	switch {
	case unit[0] == 'y':
		return shift(from, 12*count, "mo")
	case strings.HasPrefix(unit, "mo"):
		moved := from.AddDate(0, count, 0)
		if moved.Day() != from.Day() { // a month before 31 March is the end of February
			return moved.AddDate(0, 0, -moved.Day())
		}
		return moved
	case unit[0] == 'w':
		return from.AddDate(0, 0, 7*count)
	case unit[0] == 'd':
		return from.AddDate(0, 0, count)
	}
	length, _ := time.ParseDuration("1" + unit[:1])
	return from.Add(time.Duration(count) * length)
}
