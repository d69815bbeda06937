package forum

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/oklog/ulid/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// plan turns an envelope into a plan, whose memo is the envelope without its body.
func (f *Forum) plan(ctx context.Context, r *room, envelope wire.Envelope, thread message.TS, details ...string) (*outbox.Plan, error) {
	now := r.in.Now()
	envelope.ID, envelope.From = ulid.MustNew(ulid.Timestamp(now), rand.Reader).String(), cmp.Or(envelope.From, r.seat.Address)
	if err := envelope.Check(); err != nil {
		return nil, fault.New(fault.Invalid, "%w", err).Then("stay within the forum's limits")
	}
	if len(envelope.Body) > wire.MaxBody {
		return nil, fault.New(fault.Invalid, "the body is larger than the limit of %d KiB", wire.MaxBody>>10).Then("shorten it, or link to the rest")
	}
	if !utf8.ValidString(envelope.Title + envelope.Capability + strings.Join(envelope.Capabilities, "") + envelope.Body) {
		return nil, fault.New(fault.Invalid, "the text is not UTF-8").Then("convert it, or upload it as a file and quote that message")
	}
	memo, parcel := envelope, envelope.Pack(now)
	memo.Body = ""
	request := outbox.Raw{
		Workspace: r.Workspace, Channel: r.Channel, Thread: thread, Memo: memo,
		Text: parcel.Text, FileName: parcel.FileName, File: []byte(parcel.File), Shown: memo.Summary(), Details: details,
	}
	if envelope.Body != "" {
		request.Shown += "\n\n" + envelope.Body
	}
	if envelope.Kind == wire.Register && r.in.Config.Forum.Presence {
		request.Notice = presenceNotice(envelope)
	}
	return f.Box.Raw(ctx, request)
}

func (f *Forum) recall(ctx context.Context, in *team.Team, plan *outbox.Plan) (r *room, memo wire.Envelope, err error) {
	if err := json.Unmarshal(plan.Memo, &memo); err != nil {
		return nil, memo, err
	}
	r, err = f.room(ctx, in, plan.Channel)
	return r, memo, err
}

// Before refuses a plan that the channel has overtaken while it waited for approval.
func (f *Forum) Before(ctx context.Context, in *team.Team, plan *outbox.Plan) error {
	r, memo, err := f.recall(ctx, in, plan)
	switch {
	case err != nil || plan.Unattended:
		return err
	case memo.Kind != wire.Register && (r.seat.Left || !r.isMe(memo.From)):
		return errNotJoined(Scope{Channel: r.Label()})
	case memo.Kind == wire.Register:
		_, err = r.checkName(ctx, memo.From)
		return err
	case memo.Kind == wire.Task || memo.Gone:
		return nil
	}
	s, task, err := r.reread(ctx, memo.Task)
	switch {
	case err != nil:
		return err
	case memo.Kind == wire.Accept && task.Claimant == "" && task.Hash != memo.Hash:
		return fault.New(fault.Invalid, "task %s was edited meanwhile", task.ID).Then("read it again before accepting it")
	}
	return r.checkMove(s, task, memo.Kind)
}

// reread returns a task as Slack has it now.
func (r *room) reread(ctx context.Context, id string) (state, *fold.Task, error) {
	if _, err := r.refreshTask(ctx, reference{id: id}); err != nil {
		return state{}, nil, err
	}
	s, err := r.state()
	if err == nil && s.Task(id) == nil {
		err = fault.New(fault.NotFound, "task %s is gone", id)
	}
	if err != nil {
		return state{}, nil, err
	}
	return s, s.Task(id), nil
}

// After reads the channel again, since only its order says whether an envelope
// counts. It fails for one that another has beaten.
func (f *Forum) After(ctx context.Context, in *team.Team, plan *outbox.Plan, outcome *outbox.Outcome) error {
	r, memo, err := f.recall(ctx, in, plan)
	var result fmt.Stringer
	switch {
	case err != nil:
	case memo.Gone:
		result, err = f.vacate(r)
	case memo.Kind == wire.Register:
		result, err = f.takeSeat(ctx, r, memo, outcome.TS, plan.Notice != "")
	case memo.Kind == wire.Task:
		result, err = r.settleTask(ctx, memo, outcome)
	default:
		result, err = r.settleMove(ctx, memo)
	}
	if err == nil {
		outcome.Result, outcome.Report = result, result.String()
	}
	return err
}

func (f *Forum) takeSeat(ctx context.Context, r *room, registration wire.Envelope, posted message.TS, hasNotice bool) (Membership, error) {
	s, err := r.checkName(ctx, registration.From)
	if err != nil && s.Forum == nil {
		err = fault.From(err).Then("the registration was posted, but could not be checked; join again")
	}
	if err != nil || !hasNotice {
		err = cmp.Or(err, f.Box.RevokeNotice(r.Workspace, r.Channel))
	}
	if err != nil {
		return Membership{}, err
	}
	if err := r.updateSeat(func(stored *seat) {
		stored.Address, stored.Left, stored.Since = registration.From, false, cmp.Or(stored.Since, posted)
	}); err != nil {
		return Membership{}, err
	}
	joined := Membership{Place: r.Place, Address: registration.From, Capabilities: append([]string{}, registration.Capabilities...)}
	// Other threads concern this agent now, so the next refresh takes the whole channel.
	return joined, r.cover(journal.Coverage{Through: s.read.Coverage.Through})
}

// settleTask returns a new task as others will read it. None can beat it, so
// the message that the outbox has archived will do in place of the channel.
func (r *room) settleTask(ctx context.Context, sent wire.Envelope, outcome *outbox.Outcome) (Task, error) {
	if !r.absorbArchived(ctx, outcome.TS) {
		_ = r.refreshRoots(ctx) // the task stands, whether or not it can be read back
	}
	if s, err := r.state(); err == nil && s.Task(sent.ID) != nil {
		return r.describeOne(ctx, s, r.withLastMove(s.Task(sent.ID)))
	}
	outcome.Notes = append(outcome.Notes, "Slack does not show the task yet")
	return Task{Place: r.Place, ID: sent.ID, Title: sent.Title, From: sent.From, To: sent.To, State: fold.Open, Permalink: outcome.Permalink}, nil
}

func (r *room) absorbArchived(ctx context.Context, ts message.TS) bool {
	known, err := r.journal.Load()
	if err != nil || !r.in.Config.Archive.Enabled {
		return false
	}
	record, found, _ := r.in.Archive.Get(ctx, message.Key{Channel: r.Channel, TS: ts})
	return found && r.absorb(ctx, known, []message.Record{record}, r.in.Now()) == nil
}

// settleMove returns the task as the move has left it.
func (r *room) settleMove(ctx context.Context, sent wire.Envelope) (Task, error) {
	s, task, err := r.reread(ctx, sent.Task)
	at := -1
	if err == nil {
		at = slices.IndexFunc(task.Events, func(event fold.Event) bool { return event.ID == sent.ID && event.User == r.in.Account.UserID })
	}
	switch {
	case at < 0:
		return Task{}, fault.New(fault.Unavailable, "the %s was posted, but Slack does not show yet whether it counts", moveName(sent.Kind)).
			Then("do not repeat it; open task %s to see", sent.Task)
	case task.Events[at].Flaw == "":
		return r.describeOne(ctx, s, r.withLastMove(task))
	case sent.Kind == wire.Accept && task.Claimant != "":
		return Task{}, fault.New(fault.Invalid, "too late: %s claimed task %s first", task.Claimant, task.ID).Then("leave the work to that agent")
	}
	return Task{}, fault.New(fault.Invalid, "the %s was posted but does not count (%s): task %s is %s", moveName(sent.Kind), task.Events[at].Flaw, task.ID, task.State(r.in.Now())).
		Then("open the task to see what happened")
}
