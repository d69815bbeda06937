package keeper

import (
	"cmp"
	"context"
	"slices"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Purge is what a purge would remove, for a person to agree to.
type Purge struct {
	Workspace     string     `json:"workspace"`
	Conversations []string   `json:"conversations"` // as a reader names them; none stands for all
	Until         message.TS `json:"until"`
	archive.Removed

	from *archive.Archive
	ids  []string
}

// PlanPurge finds the conversations that the rules name, excluded ones too. The
// rules are those of the setting exclude. Without before it takes all that was said so far.
func PlanPurge(ctx context.Context, in *team.Team, rules []string, before string) (*Purge, error) {
	if len(rules) == 0 && message.Trim(before) == "" {
		return nil, fault.New(fault.Invalid, "nothing is named to purge").Then("name conversations, or give --before, or both")
	}
	in = in.Offline()
	stats, err := in.Archive.Stats(ctx)
	if err != nil {
		return nil, err
	}
	// Never further, since what is purged is not stored again.
	purge := &Purge{Workspace: in.Account.Name, Conversations: []string{}, Until: max(message.At(in.Now()), stats.Newest), from: in.Archive}
	if message.Trim(before) != "" {
		span, err := message.ParseTime(before, in.Now())
		if err != nil {
			return nil, fault.New(fault.Invalid, "before: %w", err)
		}
		purge.Until = min(purge.Until, max(span.Since-1, 1))
	}
	for _, rule := range rules {
		named, err := conversationsNamed(ctx, in, rule)
		if err != nil {
			return nil, err
		}
		for _, conversation := range named {
			if !slices.Contains(purge.ids, conversation.ID) {
				purge.ids = append(purge.ids, conversation.ID)
				purge.Conversations = append(purge.Conversations, in.Label(ctx, conversation))
			}
		}
	}
	return purge, nil
}

func conversationsNamed(ctx context.Context, in *team.Team, rule string) (named []message.Conversation, err error) {
	target, err := message.ParseTarget(rule)
	if err != nil || target.Message != 0 {
		return nil, fault.New(fault.Invalid, "%q does not name whole conversations", rule).Then("give #name, @person, an ID, a glob or dm")
	}
	known, err := in.Archive.Conversations(ctx)
	if err != nil {
		return nil, err
	}
	for _, conversation := range known {
		if matches, err := in.Matches(ctx, []string{rule}, conversation.Value); err != nil {
			return nil, err
		} else if matches {
			named = append(named, conversation.Value)
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	if counts, err := in.Archive.Counts(ctx); err != nil || counts[target.ID] > 0 {
		return []message.Conversation{{ID: target.ID, Name: target.ID}}, err
	}
	_, err = in.ResolveAll(ctx, target) // for its candidates
	return nil, cmp.Or[error](err, fault.New(fault.NotFound, "the archive has no conversation that %q names", rule))
}

// Run removes the messages for good, and fills in Removed.
func (p *Purge) Run(ctx context.Context) (err error) {
	p.Removed, err = p.from.Purge(ctx, p.ids, p.Until)
	return err
}
