package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

const workspace = "workspace"

// coverageKey changes with any damage to the log, which voids what was recorded before.
func coverageKey(ctx context.Context, in *archive.Archive) (string, error) {
	lost, err := in.Lost(ctx)
	return fmt.Sprint("export/covered/", lost), err
}

// coverage has the spans of time that finished imports hold, oldest first, by
// conversation and for the workspace.
type coverage map[string][]message.Range

// Covered returns the latest span of time for which finished imports hold all
// of a conversation, or for "" of the conversations that they had.
func Covered(ctx context.Context, in *archive.Archive, channel string) (message.Range, bool, error) {
	channel = cmp.Or(channel, workspace)
	spans, err := CoveredEach(ctx, in, func(id string) bool { return id == channel })
	span, found := spans[channel]
	return span, found, err
}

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

// recordCoverage takes the archive's IDs by those of the export.
func (run *importer) recordCoverage(ctx context.Context, ids map[string]string) error {
	whole := message.Range{Since: run.oldest, Until: message.At(run.observed)}
	if run.source.rewritten || run.oldest == 0 || whole.IsEmpty() {
		return nil
	}
	key, err := coverageKey(ctx, run.into)
	if err != nil {
		return err
	}
	all := coverage{}
	if _, err := run.into.State(ctx, key, &all); err != nil {
		return err
	}
	for _, d := range run.source.days {
		if d.folder.damaged {
			delete(ids, d.folder.channel)
		}
	}
	all.add(workspace, whole)
	for _, conversation := range run.source.Conversations {
		span := whole
		if message.OptionalTS(gjson.Get(conversation.Raw, "created").String()) >= whole.Since {
			span.Since = 0
		}
		if id, found := ids[conversation.ID]; found {
			all.add(id, span)
		}
	}
	return run.into.SetState(ctx, key, all)
}

func (c coverage) add(channel string, span message.Range) {
	spans := slices.Concat(c[channel], []message.Range{span})
	slices.SortFunc(spans, func(a, b message.Range) int { return cmp.Compare(a.Since, b.Since) })
	merged := spans[:1]
	for _, next := range spans[1:] {
		if last := &merged[len(merged)-1]; next.Since <= last.Until {
			last.Until = max(last.Until, next.Until)
		} else {
			merged = append(merged, next)
		}
	}
	c[channel] = merged
}
