package syncer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/export"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Covered is a time for which the archive holds every message of some conversations.
type Covered struct {
	Since message.TS `json:"since,omitzero"` // zero if it reaches back to their beginning
	AsOf  time.Time  `json:"as_of"`          // zero if there is no such time
}

// Coverage says what syncs and imports have stored of the conversations, or of
// all that are joined if none is given. It calls nobody.
func Coverage(ctx context.Context, t *team.Team, channels []string) (Covered, error) {
	if !t.Config.Archive.Enabled {
		return Covered{}, nil
	}
	var span message.Range
	var err error
	if len(channels) == 0 {
		span, err = spanOfAll(ctx, t)
		channels = []string{""}
	} else {
		span, err = spanOfSome(ctx, t, channels)
	}
	if t.Account.Kind == account.Demo { // a real export may begin later than its workspace
		span.Since = 0
	}
	for _, channel := range channels {
		if err != nil {
			return Covered{}, err
		}
		var purged message.TS
		if purged, err = t.Archive.Purged(ctx, channel); purged != 0 {
			span.Since = max(span.Since, purged+1)
		}
	}
	if err != nil || span.Until == 0 || span.IsEmpty() {
		return Covered{}, err
	}
	return Covered{Since: span.Since, AsOf: span.Until.Time()}, nil
}

// summary is the span of all joined conversations, as the last sync left it. In
// this file a span that has no end stands for no time at all.
type summary struct {
	Span    message.Range
	Exclude []string // the setting under which it holds
	Lost    int64    // and what the archive had lost
	Known   bool
}

func spanOfAll(ctx context.Context, t *team.Team) (message.Range, error) {
	last, err := remembered[summary](ctx, t, coverageCache)
	lost, lostErr := t.Archive.Lost(ctx)
	if err = cmp.Or(err, lostErr); err != nil || last.Known && last.Lost == lost && slices.Equal(last.Exclude, t.Config.Exclude) {
		return last.Span, err
	}
	l, err := loadLedger(ctx, t)
	switch {
	case err != nil:
		return message.Range{}, err
	case l.listed:
		return l.span(ctx, t)
	case t.Account.SignedIn(): // an export need not hold all that the user has joined
		return message.Range{}, nil
	}
	imported, _, err := export.Covered(ctx, t.Archive, "")
	return imported, err
}

func spanOfSome(ctx context.Context, t *team.Team, channels []string) (message.Range, error) {
	states, err := loadStates(ctx, t, channels)
	if err != nil {
		return message.Range{}, err
	}
	return commonSpan(ctx, t, states)
}

// span leaves out the conversations that Slack refuses to show, as it would to a search.
func (l ledger) span(ctx context.Context, t *team.Team) (message.Range, error) {
	states := make(map[string]state, len(l.conversations))
	for _, conversation := range l.conversations {
		if s := l.states[conversation.ID]; !s.Problem.Lasting {
			states[conversation.ID] = s
		}
	}
	return commonSpan(ctx, t, states)
}

func commonSpan(ctx context.Context, t *team.Team, states map[string]state) (message.Range, error) {
	imported, err := export.CoveredEach(ctx, t.Archive, func(id string) bool { _, wanted := states[id]; return wanted })
	if err != nil || len(states) == 0 {
		return message.Range{}, err
	}
	common := message.Range{Until: message.Latest}
	for id, s := range states {
		var span message.Range
		if s.Swept != 0 && len(s.Unreadable) == 0 && s.Since != message.Latest {
			span = message.Range{Since: s.Since, Until: s.Checked}
		}
		if span.Since != 0 || span.Until == 0 {
			span = joinSpans(span, imported[id])
		}
		if span.Until == 0 {
			return message.Range{}, nil
		}
		common = message.Range{Since: max(common.Since, span.Since), Until: min(common.Until, span.Until)}
	}
	return common, nil
}

// joinSpans returns the later of two spans, with the earlier one if they meet.
func joinSpans(a, b message.Range) message.Range {
	if a.Until < b.Until {
		a, b = b, a
	}
	if b.Until != 0 && b.Until >= a.Since {
		a.Since = min(a.Since, b.Since)
	}
	return a
}
