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
	r, task, err := f.find(ctx, request.Scope, request.ID)
	if err != nil {
		return nil, err
	}
	s, task, _, err := r.reread(ctx, task)
	if err != nil {
		return nil, err
	}
	if err := r.checkMove(s, task, kind); err != nil {
		return nil, err
	}
	if kind.NeedsBody() && strings.TrimSpace(request.Body) == "" {
		return nil, fault.New(fault.Invalid, "the move %s needs a body", moveName(kind)).Then("say what the other agent should know")
	}
	envelope := wire.Envelope{Kind: kind, Task: task.ID, Body: request.Body, Failed: request.Failed}
	details := []string{"task: " + task.ID + " from " + task.From + ": " + titleOf(task)}
	if kind == wire.Accept {
		if envelope.Hash = task.Hash; task.WasEdited() {
			details = append(details, "edited: the task's text has changed since it was sent, so read it again")
		}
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
	mayClaim := task.State(r.in.Now()) == fold.Open && !r.isMe(task.From) && (task.To != wire.Anyone || me.Can(task.Capability))
	for _, move := range Moves {
		if !r.seat.Left && !task.Finished() && task.Allows(move.kind, me.Address) && (move.kind != wire.Accept || mayClaim) {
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
	whose := "for " + wire.Addressee(task.To, task.Capability)
	if task.Claimant != "" {
		whose = "claimed by " + task.Claimant
	}
	return fault.New(fault.Invalid, "%s cannot %s task %s: it is %s, asked by %s and %s", r.seat.Address, moveName(kind), task.ID, task.State(r.in.Now()), task.From, whose).
		Then("allowed now: %s", cmp.Or(strings.Join(namesOf(moves), ", "), "no move"))
}

// find returns the task with an ID, or with a unique start or end of one. Where
// Slack cannot be asked, it makes do with the local copy.
func (f *Forum) find(ctx context.Context, scope Scope, typed string) (*room, *fold.Task, error) {
	const shortest = 4
	id := strings.ToUpper(message.Trim(typed))
	if len(id) < shortest {
		return nil, nil, fault.New(fault.Invalid, "%q is too short for a task's ID", typed).Then("give the ID, or at least %d characters of its start or end", shortest)
	}
	rooms, err := f.visited(ctx, scope)
	if err != nil {
		return nil, nil, err
	} else if len(rooms) == 0 {
		return nil, nil, f.errElsewhere(ctx, scope)
	}
	var in *room
	var found *fold.Task
	var candidates []string
	var unread error
	for _, r := range rooms {
		s, err := r.refreshRoots(ctx)
		if s.Forum == nil {
			return nil, nil, err
		}
		unread = cmp.Or(unread, err)
		for _, task := range s.Tasks {
			if strings.HasPrefix(task.ID, id) || strings.HasSuffix(task.ID, id) {
				in, found, candidates = r, task, append(candidates, task.ID+" ("+r.Label()+")")
			}
		}
	}
	switch {
	case len(candidates) > 1:
		return nil, nil, fault.New(fault.Ambiguous, "%d tasks match %s", len(candidates), id).
			Suggest(candidates[:min(len(candidates), 10)]...).Then("give the whole ID, and the channel if need be")
	case found == nil:
		return nil, nil, cmp.Or[error](unread, fault.New(fault.NotFound, "there is no task %s", id).Then("forum_inbox lists the IDs"))
	}
	return in, found, nil
}

// reread reads a task's thread, and returns the task as it is then, with the thread's messages.
func (r *room) reread(ctx context.Context, task *fold.Task) (state, *fold.Task, []message.Record, error) {
	s, err := r.state()
	var thread []message.Record
	if err = cmp.Or(err, r.in.NeedLogin("the forum")); err == nil {
		thread, err = r.readThread(ctx, s, cmp.Or(s.Task(task.ID), task))
	}
	s, stateErr := r.state()
	if stateErr != nil {
		return s, nil, nil, stateErr
	}
	return s, cmp.Or(s.Task(task.ID), task), thread, err
}
