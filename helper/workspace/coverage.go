package workspace

import (
	"context"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// coverage is the time for which the archive holds every message of some conversations.
type coverage struct {
	since message.TS
	asOf  time.Time // zero if there is no such time
}

func coverageOf(ctx context.Context, t *team.Team, _ []string) coverage {
	if t.Account.UserID == "" || t.Account.Kind == account.Demo {
		// An export is complete up to its last message.
		if stats, err := t.Archive.Stats(ctx); err == nil && stats.Newest != 0 {
			return coverage{asOf: stats.Newest.Time()}
		}
	}
	return coverage{}
}

// holds allows for the time since the last sync, if the next is not yet due.
func (c coverage) holds(t *team.Team, span message.Range) bool {
	end := min(span.End(), message.At(t.Now().Add(-t.Config.Archive.Interval)))
	return !c.asOf.IsZero() && c.since <= span.Since && end <= message.At(c.asOf)
}

// date records how old the archive is that answered.
func (p *Reach) date(t *team.Team, covered coverage) {
	origin := p.drawsOn(t)
	switch {
	case covered.asOf.IsZero():
		p.note("the archive of %s is not synced for this, so it holds only what was read before", t.Account.Name)
	case covered.since > p.Range.Since:
		p.note("the archive of %s is complete only from %s", t.Account.Name, covered.since.Time().Format(time.DateOnly))
	}
	if origin.AsOf.IsZero() || !covered.asOf.IsZero() && covered.asOf.Before(origin.AsOf) {
		origin.AsOf = covered.asOf
	}
}
