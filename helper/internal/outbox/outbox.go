// Package outbox is the only way to write as the user. A write is first a
// Plan, which changes nothing in Slack. Submit sends it if the settings need no
// approval for it, and otherwise stores it until Approve, Confirm or Decline.
// An approval covers exactly the stored plan, once, for ten minutes.
package outbox

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Lifetime is how long a plan can be approved.
const Lifetime = 10 * time.Minute

// Box plans and sends the writes of every workspace. Any number of processes may share one's files.
type Box struct {
	Teams *team.Registry
	// Hooks serve the plans that carry a Memo.
	Hooks Hooks
}

// Hooks let the maker of a plan act around its sending, in whichever process the approval arrives.
type Hooks interface {
	// Before can refuse a plan that what happened meanwhile has made wrong.
	Before(ctx context.Context, in *team.Team, plan *Plan) error
	// After adds to the outcome of a plan that was sent, as a rule in its Report and Result.
	// Its error reaches the caller as it is, although the write stands.
	After(ctx context.Context, in *team.Team, plan *Plan, outcome *Outcome) error
}

// Approval is the way in which a write was approved.
type Approval string

// The ways to approve.
const (
	Human        Approval = "human"         // an MCP elicitation
	SelfApproved Approval = "self_approved" // the agent's own dialog, which slackhand does not witness
	Terminal     Approval = "terminal"
	Policy       Approval = "policy"   // writes.auto
	Standing     Approval = "standing" // a fixed notice, approved with an earlier write
)

// State is what became of a plan.
type State string

// The states. The last three come with an error.
const (
	Previewed  State = "preview"
	Pending    State = "pending"
	Declined   State = "declined"
	Sent       State = "sent"
	PartlySent State = "partly_sent"
	NotSent    State = "not_sent"
	Unknown    State = "unknown"
)

// Outcome is what a caller learns of a plan.
type Outcome struct {
	State    State    `json:"state"`
	ID       string   `json:"id,omitempty"`
	Preview  Preview  `json:"preview"`
	Approval Approval `json:"approval,omitempty"`
	Receipt
	Notes []string `json:"notes,omitempty"`
	// Report and Result are what Hooks.After or a hosted tool has to say, as text and as JSON.
	Report string `json:"report,omitempty"`
	Result any    `json:"result,omitempty"`
}

// Receipt says where a write is to be found in Slack.
type Receipt struct {
	Channel   string       `json:"channel,omitempty"`
	TS        message.TS   `json:"ts,omitempty"`       // of the first message; zero if Slack has yet to share an upload
	Messages  []message.TS `json:"messages,omitempty"` // all that were posted
	Created   []string     `json:"created,omitempty"`  // the IDs of new files, drafts, canvases, lists and records
	Permalink string       `json:"permalink,omitempty"`
}

// Submit sends the plan if writes.auto covers it. Otherwise the outcome is Pending.
func (b *Box) Submit(ctx context.Context, plan *Plan) (Outcome, error) {
	plan.Version, plan.Nonce, plan.Expires = formatVersion, rand.Text(), b.Teams.Now().Add(Lifetime)
	stored, err := plan.seal()
	if err != nil {
		return Outcome{}, err
	}
	if plan.Unattended {
		return b.send(ctx, plan, Policy)
	}
	return plan.Outcome(), b.store(plan.ID, stored)
}

// Approve sends a pending plan. The caller vouches that a person has seen its preview and agreed.
func (b *Box) Approve(ctx context.Context, id string, how Approval) (Outcome, error) {
	plan, err := b.take(id)
	if err != nil {
		return Outcome{}, err
	}
	return b.send(ctx, plan, how)
}

// Confirm sends a pending plan if shown, which the agent's dialog has displayed, tells the truth about it.
func (b *Box) Confirm(ctx context.Context, id, shown string) (Outcome, error) {
	plan, err := b.Pending(id)
	if err != nil {
		return Outcome{}, err
	}
	if err := plan.checkShown(shown); err != nil {
		return Outcome{}, err
	}
	return b.Approve(ctx, id, SelfApproved)
}

// Decline drops a pending plan for good.
func (b *Box) Decline(id string) (Outcome, error) {
	plan, err := b.take(id)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{State: Declined, ID: plan.ID, Preview: plan.Preview}
	return outcome, b.record(outcome, false, nil)
}

// send is the one place from which a write reaches Slack.
func (b *Box) send(ctx context.Context, plan *Plan, how Approval) (Outcome, error) {
	outcome := Outcome{State: Unknown, ID: plan.ID, Preview: plan.Preview, Approval: how}
	in, err := b.recheck(ctx, plan, how)
	keepsText := in != nil && in.Config.Archive.Enabled
	if err == nil {
		// If the process dies while it sends, this entry is the one that stays.
		err = b.record(outcome, keepsText, nil)
	}
	if err == nil {
		outcome.Channel = plan.Channel
		err = (&sender{b, in, plan, &outcome}).send(ctx)
	}
	outcome.State, err = verdict(outcome, plan, err)
	if auditErr := b.record(outcome, keepsText, err); auditErr != nil {
		outcome.note("the audit log could not be completed", auditErr)
	}
	if err == nil && plan.Notice != "" {
		outcome.note("the standing notice could not be stored", b.grant(plan))
	}
	if err == nil && plan.Memo != nil {
		err = b.Hooks.After(ctx, in, plan, &outcome)
	}
	return outcome, err
}

// recheck applies the login and settings of now, which may not be those under which the plan was made.
func (b *Box) recheck(ctx context.Context, plan *Plan, how Approval) (*team.Team, error) {
	in, err := b.Teams.Team(plan.Workspace)
	if err != nil {
		return nil, err
	}
	if err := mayWrite(in); err != nil {
		return in, err
	}
	if in.Account.TeamID != plan.TeamID || in.Account.UserID != plan.UserID {
		return in, fault.New(fault.Invalid, "the login of %s has changed since the plan was made", plan.Workspace).Then("make the write again")
	}
	auto, err := permit(ctx, in, plan)
	switch {
	case err != nil:
		return in, err
	case how == Policy && !auto:
		return in, fault.New(fault.WriteDisabled, "%s is no longer in writes.auto", plan.Destination).Then("make the write again")
	case plan.Memo == nil:
		return in, nil
	}
	return in, b.Hooks.Before(ctx, in, plan)
}

// note reports a failure that does not undo the write.
func (o *Outcome) note(what string, err error) {
	if err != nil {
		o.Notes = append(o.Notes, what+": "+err.Error())
	}
}

func (b *Box) path(names ...string) string {
	return filepath.Join(append([]string{b.Teams.Paths.State, "outbox"}, names...)...)
}
