package workspace

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/message"
)

// A cursor is an operation's letter and its position as JSON. It holds no text and no secret.
func encodeCursor(operation string, position any) string {
	encoded, _ := json.Marshal(position) // positions are plain structs
	return operation + base64.RawURLEncoding.EncodeToString(encoded)
}

// decodeCursor leaves position alone for an empty cursor.
func decodeCursor(operation, cursor string, position any) error {
	if cursor = message.Trim(cursor); cursor == "" {
		return nil
	}
	encoded, ours := strings.CutPrefix(cursor, operation)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || err != nil || json.Unmarshal(decoded, position) != nil {
		return errForeignCursor
	}
	return nil
}

var errForeignCursor = fault.New(fault.Invalid, "the cursor is not one that this request returned").
	Then("repeat the request unchanged with the whole cursor, or start again without it")

// position is a place in the order in which a read delivers: top-level
// messages from the newest back, each followed by its replies from the oldest on.
type position struct {
	Top    message.TS // zero is the newest
	Reply  message.TS // zero is the top-level message itself
	Offset int        // bytes of the text that were delivered already
}

// MarshalText is terse because a cursor holds a position for each conversation, and an agent pays for it twice.
func (p position) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%x.%x.%x", int64(p.Top), int64(p.Reply), p.Offset), nil
}

func (p *position) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text), "%x.%x.%x", &p.Top, &p.Reply, &p.Offset); err != nil || min(p.Top, p.Reply) < 0 || p.Offset < 0 {
		return errForeignCursor
	}
	return nil
}
