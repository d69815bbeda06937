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
	case memo.Kind == wire.Task || memo.Gone:
		return nil
	}
	s, err := r.refreshTask(ctx, memo.Task)
	if err != nil {
		return err
	}
	task := s.Task(memo.Task)
	switch {
	case memo.Kind == wire.Register:
		return r.checkName(ctx, s, memo.From)
	case task == nil:
		return fault.New(fault.NotFound, "task %s is gone", memo.Task)
	case memo.Kind == wire.Accept && task.Claimant == "" && task.Hash != memo.Hash:
		return fault.New(fault.Invalid, "task %s was edited meanwhile", task.ID).Then("read it again before accepting it")
	}
	return r.checkMove(s, task, memo.Kind)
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
	default:
		result, err = r.settle(ctx, memo, outcome)
	}
	if err == nil {
		outcome.Result, outcome.Report = result, result.String()
	}
	return err
}

func (f *Forum) takeSeat(ctx context.Context, r *room, registration wire.Envelope, posted message.TS, hasNotice bool) (Membership, error) {
	s, err := r.refreshRoots(ctx)
	if err != nil {
		err = fault.From(err).Then("the registration was posted, but could not be checked; join again")
	} else {
		err = r.checkName(ctx, s, registration.From)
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

// settle returns the task as the envelope has left it.
func (r *room) settle(ctx context.Context, sent wire.Envelope, outcome *outbox.Outcome) (Task, error) {
	id := cmp.Or(sent.Task, sent.ID)
	s, err := r.refreshTask(ctx, sent.Task)
	var task *fold.Task
	if err == nil {
		task = s.Task(id)
	}
	at := -1
	if task != nil {
		at = slices.IndexFunc(task.Events, func(event fold.Event) bool { return event.ID == sent.ID && event.User == r.in.Account.UserID })
	}
	switch {
	case sent.Kind == wire.Task && task == nil:
		outcome.Notes = append(outcome.Notes, "Slack does not show the task yet")
		return Task{Place: r.Place, ID: id, Title: sent.Title, From: sent.From, To: sent.To, State: fold.Open, Permalink: outcome.Permalink}, nil
	case sent.Kind == wire.Task:
	case at < 0:
		return Task{}, fault.New(fault.Unavailable, "the %s was posted, but Slack does not show yet whether it counts", moveName(sent.Kind)).
			Then("do not repeat it; open task %s to see", id)
	case task.Events[at].Flaw != "" && sent.Kind == wire.Accept && task.Claimant != "":
		return Task{}, fault.New(fault.Invalid, "too late: %s claimed task %s first", task.Claimant, id).Then("leave the work to that agent")
	case task.Events[at].Flaw != "":
		return Task{}, fault.New(fault.Invalid, "the %s was posted but does not count (%s): task %s is %s", moveName(sent.Kind), task.Events[at].Flaw, id, task.State(r.in.Now())).
			Then("open the task to see what happened")
	}
	described, err := r.describe(ctx, s, []item{{task: task}})
	if err != nil {
		return Task{}, err
	}
	return described[0], nil
}
