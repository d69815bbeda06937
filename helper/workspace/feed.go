package workspace

import (
	"context"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// feed is the results of one inquiry from one source, fetched as they are needed.
type feed struct {
	inquiry *inquiry
	source  Source

	at      mark
	buffer  []hit
	more    bool
	fetches int
	err     error
}

// mark is how far one feed has been consumed.
type mark struct {
	Cursor string `json:"c,omitempty"` // the archive's own
	Skip   uint16 `json:"s,omitempty"` // the number of Slack's results
	Done   bool   `json:"d,omitempty"`
}

// hit is one result of a feed.
type hit struct {
	inquiry *inquiry
	record  message.Record
	source  Source
	next    mark
	// unwanted is a result that our filters drop. It still moves the feed on.
	unwanted bool
	// from is where every feed stood before this hit.
	from []mark
}

func (h hit) identity() string { return identityOf(h.inquiry.team.Account.Name, h.record.Key()) }

// identityOf tells a message from every other, in any workspace.
func identityOf(workspace string, key message.Key) string {
	return workspace + "/" + key.Channel + "/" + key.TS.String()
}

func (f *feed) isReady() bool  { return len(f.buffer) > 0 }
func (f *feed) isHungry() bool { return !f.isReady() && !f.at.Done && f.err == nil }

func (f *feed) refill(ctx context.Context, want int) {
	f.fetches++
	if f.source == Archive {
		f.buffer, f.more, f.err = f.inquiry.fromArchive(ctx, f.at, want)
	} else {
		f.buffer, f.more, f.err = f.inquiry.fromSlack(ctx, f.at)
	}
	// Only a rate limit is worth coming back for.
	f.at.Done = !f.isReady() && !fault.Is(f.err, fault.RateLimited)
}

// skip moves the feed on to its next hit that is wanted and not among those taken.
func (f *feed) skip(taken map[string]bool) {
	for f.isReady() && (f.buffer[0].unwanted || taken[f.buffer[0].identity()]) {
		f.at, f.buffer = f.buffer[0].next, f.buffer[1:]
		f.at.Done = !f.isReady() && !f.more
	}
}

func renderHits(ctx context.Context, hits []hit) []message.Message {
	return slices.Concat(renderEach(ctx, hits, func(h hit) (*team.Team, []message.Record) { return h.inquiry.team, []message.Record{h.record} })...)
}
