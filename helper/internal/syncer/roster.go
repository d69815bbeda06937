package syncer

import (
	"context"
	"maps"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// roster is what the user has joined. While the markers name the same
// conversations it still holds, which saves an idle sync a second call.
type roster struct {
	Joined []string `json:"joined"`
	Marked []string `json:"marked,omitempty"`
}

// explains reports whether nothing has been joined, left, closed or archived since.
func (r roster) explains(markers map[string]Markers) bool {
	for id := range markers {
		_, joined := slices.BinarySearch(r.Joined, id)
		if _, seen := slices.BinarySearch(r.Marked, id); !joined && !seen {
			return false
		}
	}
	return !slices.ContainsFunc(r.Marked, func(id string) bool { _, still := markers[id]; return !still })
}

// renewRoster asks Slack only if the markers do not vouch for the stored roster.
func (p *pass) renewRoster(ctx context.Context, markers map[string]Markers) (members roster, err error) {
	known, err := p.Archive.State(ctx, rosterState, &members)
	marked := slices.Sorted(maps.Keys(markers))
	moved := p.Full || !members.explains(markers)
	if err != nil {
		return members, err
	} else if !moved && markers != nil {
		members.Marked = marked
		return members, p.Archive.SetState(ctx, rosterState, members)
	}
	if known && moved || markers == nil && !p.background {
		if err := p.Directory.ExpireJoined(ctx); err != nil {
			return members, err
		}
	}
	joined, err := p.Directory.Joined(p.paced(ctx))
	if err != nil {
		return members, err
	}
	ids := map[string]bool{}
	for _, conversation := range joined {
		ids[conversation.ID] = true
	}
	for _, id := range marked {
		if ids[id] {
			continue
		}
		if _, err := p.Directory.Conversation(p.paced(ctx), id); err == nil {
			ids[id] = true
		} else if !fault.Is(err, fault.NotFound, fault.Invalid) {
			return members, err
		}
	}
	members = roster{Joined: slices.Sorted(maps.Keys(ids)), Marked: marked}
	return members, p.Archive.SetState(ctx, rosterState, members)
}

// permitted returns the roster's conversations that are not excluded.
func (r roster) permitted(ctx context.Context, t *team.Team) (conversations []message.Conversation, err error) {
	for _, id := range r.Joined {
		known, _, err := t.Archive.Conversation(ctx, id)
		if err != nil {
			return nil, err
		}
		known.Value.ID = id
		conversations = append(conversations, known.Value)
	}
	return t.Permitted(ctx, conversations)
}

// ledger is the state of every conversation that a sync would read.
type ledger struct {
	listed        bool // a sync has got as far as asking what is joined
	conversations []message.Conversation
	states        map[string]state
}

// loadLedger calls nobody.
func loadLedger(ctx context.Context, t *team.Team) (l ledger, err error) {
	var members roster
	if l.listed, err = t.Archive.State(ctx, rosterState, &members); !l.listed || err != nil {
		return l, err
	}
	if l.conversations, err = members.permitted(ctx, t.Offline()); err != nil {
		return l, err
	}
	l.states, err = loadStates(ctx, t, members.Joined)
	return l, err
}

// backlog returns how many conversations have work outstanding, and those that were skipped.
func (l ledger) backlog(ctx context.Context, t *team.Team) (left int, skipped []Skipped) {
	for _, conversation := range l.conversations {
		s := l.states[conversation.ID]
		if s.behind() {
			left++
		}
		if trouble := s.trouble(); trouble != "" {
			skipped = append(skipped, Skipped{conversation.ID, t.Offline().Label(ctx, conversation), trouble})
		}
	}
	return left, skipped
}
