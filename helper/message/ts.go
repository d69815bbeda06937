package message

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// TS is a Slack timestamp in microseconds since 1970. It identifies a message
// within its conversation. Zero means none.
type TS int64

// Latest lies after every real timestamp.
const Latest TS = 9_999_999_999_999_999

const second TS = 1_000_000

// ParseTS reads "seconds" or "seconds.fraction" without passing through a float.
func ParseTS(text string) (TS, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	seconds, err := strconv.ParseUint(whole, 10, 64)
	if err != nil || seconds > uint64(Latest/second) || len(fraction) > 6 {
		return 0, fmt.Errorf("%q is not a Slack timestamp such as 1792500000.000100", text)
	}
	micros, err := strconv.ParseUint(fraction+"000000"[len(fraction):], 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a Slack timestamp such as 1792500000.000100", text)
	}
	return TS(seconds)*second + TS(micros), nil
}

// OptionalTS reads a field of Slack's that may be absent, and gives zero then.
func OptionalTS(text string) TS {
	if text == "" {
		return 0
	}
	ts, _ := ParseTS(text)
	return ts
}

// At returns the timestamp of a moment, kept within what Slack can express.
func At(moment time.Time) TS { return min(max(TS(moment.UnixMicro()), 0), Latest) }

// Time returns the moment of the timestamp.
func (ts TS) Time() time.Time { return time.UnixMicro(int64(ts)) }

// String gives Slack's form, such as 1792500000.000100.
func (ts TS) String() string { return fmt.Sprintf("%d.%06d", ts/second, ts%second) }

// MarshalText gives Slack's form, and the empty string for none.
func (ts TS) MarshalText() ([]byte, error) {
	if ts == 0 {
		return []byte{}, nil
	}
	return []byte(ts.String()), nil
}

// UnmarshalText is the inverse of MarshalText.
func (ts *TS) UnmarshalText(text []byte) (err error) {
	*ts = 0
	if len(text) > 0 {
		*ts, err = ParseTS(string(text))
	}
	return err
}
