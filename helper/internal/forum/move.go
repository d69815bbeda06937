package forum

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/message"
)

// Move is something that an agent can do with a task.
type Move struct {
	Name, Doc string
	kind      wire.Kind
}

// Moves lists them all.
var Moves = []Move{
	{"accept", "Claim a task", wire.Accept},
	{"decline", "Turn down a task that is addressed to this agent", wire.Decline},
	{"note", "Add a note to an accepted task", wire.Progress},
	{"report", "Report the result of a task", wire.Result},
	{"close", "Close a task whose result has come", wire.Ack},
	{"reopen", "Send a result back for more work", wire.Reopen},
	{"cancel", "Withdraw a task", wire.Cancel},
}

// moveName returns our word for one of the wire's kinds.
func moveName(kind wire.Kind) string {
	if kind == wire.Error {
		kind = wire.Result
	}
	if at := slices.IndexFunc(Moves, func(move Move) bool { return move.kind == kind }); at >= 0 {
		return Moves[at].Name
	}
	return "ask"
}

// MoveRequest is one move on a task.
type MoveRequest struct {
	Scope
	Move   string
	ID     string
	Body   string
	Failed bool // of a report
}

// Move plans a move, or refuses it with the moves that the task allows.
func (f *Forum) Move(ctx context.Context, request MoveRequest) (*outbox.Plan, error) {
	at := slices.IndexFunc(Moves, func(move Move) bool { return strings.EqualFold(move.Name, message.Trim(request.Move)) })
	if at < 0 {
		return nil, fault.New(fault.Invalid, "there is no move %q", request.Move).Suggest(namesOf(Moves)...)
	}
	kind := Moves[at].kind
	if request.Failed && kind != wire.Result {
		return nil, fault.New(fault.Invalid, "only a report can be a failure").Then("use the move report, or leave failed out")
	}
	o, err := f.open(ctx, request.Scope, request.ID)
	if err != nil {
		return nil, err
	}
	r, task := o.room, o.task
	if err := cmp.Or(r.unread, r.checkMove(o.state, task, kind)); err != nil {
		return nil, err
	}
	if kind.NeedsBody() && strings.TrimSpace(request.Body) == "" {
		return nil, fault.New(fault.Invalid, "the move %s needs a body", moveName(kind)).Then("say what the other agent should know")
	}
	envelope := wire.Envelope{Kind: kind, Task: task.ID, Body: request.Body, Failed: request.Failed}
	details := []string{"task: " + task.ID + " from " + task.From + ": " + titleOf(task)}
	if kind == wire.Accept {
		envelope.Hash = task.Hash
	}
	if kind == wire.Accept && task.WasEdited() {
		details = append(details, "edited: the task's text has changed since it was sent, so read it again")
	}
	return f.plan(ctx, r, envelope, task.TS, details...)
}

func namesOf(moves []Move) []string {
	names := make([]string, len(moves))
	for i, move := range moves {
		names[i] = move.Name
	}
	return names
}

// allowed is stricter than the fold, which must count what other agents' rules allow.
func (r *room) allowed(task *fold.Task, me *fold.Agent) (moves []Move) {
	if r.seat.Left || task.Finished() {
		return nil
	}
	isCapable := task.To != wire.Anyone || me.Can(task.Capability)
	mayClaim := task.State(r.in.Now()) == fold.Open && !r.isMe(task.From) && isCapable && !task.Partial
	for _, move := range Moves {
		if task.Allows(move.kind, me.Address) && (move.kind != wire.Accept || mayClaim) {
			moves = append(moves, move)
		}
	}
	return moves
}

func (r *room) checkMove(s state, task *fold.Task, kind wire.Kind) error {
	moves := r.allowed(task, r.me(s))
	if slices.ContainsFunc(moves, func(move Move) bool { return move.kind == kind }) {
		return nil
	}
	if r.seat.Left {
		return errNotJoined(Scope{Channel: r.Label()})
	}
	if kind == wire.Accept && task.Partial && task.Claimant == "" {
		return fault.New(fault.Unavailable, "task %s cannot be accepted unread: Slack withholds the file with its whole text", task.ID).
			Then("try again later, or have %s send it anew", task.From)
	}
	whose := "for " + wire.Addressee(task.To, task.Capability)
	if task.Claimant != "" {
		whose = "claimed by " + task.Claimant
	}
	return fault.New(fault.Invalid, "%s cannot %s task %s: it is %s, asked by %s and %s", r.seat.Address, moveName(kind), task.ID, task.State(r.in.Now()), task.From, whose).
		Then("allowed now: %s", cmp.Or(strings.Join(namesOf(moves), ", "), "no move"))
}
