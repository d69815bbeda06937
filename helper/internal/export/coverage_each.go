package export

import (
	"context"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

// CoveredEach is Covered for many conversations, in one reading. It leaves out those that no import had.
func CoveredEach(ctx context.Context, in *archive.Archive, wanted func(channel string) bool) (map[string]message.Range, error) {
	key, err := coverageKey(ctx, in)
	if err != nil {
		return nil, err
	}
	states, err := in.States(ctx, key)
	spans := map[string]message.Range{}
	for channel, all := range gjson.ParseBytes(states[key]).ForEach {
		if wanted(channel.Str) {
			last := all.Get("@reverse|0")
			spans[channel.Str] = message.Range{Since: message.OptionalTS(last.Get("since").Str), Until: message.OptionalTS(last.Get("until").Str)}
		}
	}
	return spans, err
}
