package workspace

import (
	"context"

	"slackhand/helper/internal/syncer"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// coverage is the time for which the archive holds every message of some conversations.
type coverage syncer.Covered

// coverageOf counts a failure as no coverage, which only makes Slack be asked.
func coverageOf(ctx context.Context, t *team.Team, channels []string) coverage {
	covered, err := syncer.Coverage(ctx, t, channels)
	if err != nil {
		return coverage{}
	}
	return coverage(covered)
}

// holds allows for the time since the last sync, if the next is not yet due.
func (c coverage) holds(t *team.Team, span message.Range) bool {
	end := min(span.End(), message.At(t.Now().Add(-t.Config.Archive.Interval)))
	return !c.AsOf.IsZero() && c.Since <= span.Since && end <= message.At(c.AsOf)
}

// date records how old the archive is that answered.
func (p *Reach) date(t *team.Team, covered coverage) {
	origin := p.drawsOn(t)
	if !t.Config.Archive.Enabled {
		p.note("archive.enabled is false, so the archive of %s holds nothing new", t.Account.Name)
	} else if covered.AsOf.IsZero() {
		p.note("the archive of %s is not synced for this, so it holds only what was read before", t.Account.Name)
	}
	if !covered.AsOf.IsZero() && message.At(covered.AsOf) < p.Range.Since {
		p.note("the archive of %s ends before the time asked for", t.Account.Name)
	}
	if covered.Since > p.Range.Since {
		origin.Since = max(origin.Since, covered.Since)
	}
	if origin.AsOf.IsZero() || !covered.AsOf.IsZero() && covered.AsOf.Before(origin.AsOf) {
		origin.AsOf = covered.AsOf
	}
}
