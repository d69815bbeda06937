package syncer

import (
	"context"

	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Markers move when a conversation changes. Only whether they differ means anything.
type Markers struct {
	Latest  message.TS `json:"latest,omitzero"`  // moves with the newest top-level message
	Updated string     `json:"updated,omitzero"` // moves with a reply, an edit or a reaction
	Invalid string     `json:"invalid,omitzero"` // moves with a deletion
	Partial bool       `json:"partial,omitzero"` // Slack left some out
}

// Whole reports whether equal markers mean that nothing has changed.
func (m Markers) Whole() bool { return !m.Partial }

// ReadMarkers asks, in one call, for the markers of the joined channels and
// open DMs. It returns nil for a login that gets none, and has to poll.
func ReadMarkers(ctx context.Context, t *team.Team) (map[string]Markers, error) {
	counts, ok, err := t.Directory.Counts(ctx)
	if !ok || err != nil || len(counts.Conversations) == 0 {
		return nil, err
	}
	all := make(map[string]Markers, len(counts.Conversations))
	for _, c := range counts.Conversations {
		all[c.ID] = Markers{Latest: c.Latest, Updated: c.Updated, Invalid: c.HistoryInvalid, Partial: c.Updated == "" || c.HistoryInvalid == ""}
	}
	return all, nil
}
