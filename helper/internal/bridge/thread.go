package bridge

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/message"
)

// ending is a reason to cancel a turn, in the words that the thread is told.
type ending string

func (e ending) Error() string { return string(e) }

const (
	stopped     ending = "Stopped."
	superseded  ending = "Cancelled by a newer message."
	interrupted ending = "This turn was interrupted, as the bridge stopped."
	tooLong     ending = "The answer was cut off here, at 500,000 bytes."
)

// thread is a Slack thread that has work to do.
type thread struct {
	*bridge
	root     message.Key
	settling sync.WaitGroup // the edits that take buttons down

	mutex    sync.Mutex
	state    state
	cancel   context.CancelCauseFunc // of the latest turn
	prompted bool                    // that turn has taken its messages, and can take no more
}

func (b *bridge) newThread(root message.Key) *thread {
	return &thread{bridge: b, root: root, state: state{Version: formatVersion, Root: root, Known: map[message.TS]bool{}}}
}

// update changes the state and stores it. A bridge that cannot store must stop.
func (t *thread) update(change func(*state)) error {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	change(&t.state)
	return t.save()
}

func (t *thread) save() error {
	err := jsonfile.Write(t.paths.threadFile(t.root), t.state)
	if err != nil {
		t.fail(err)
	}
	return err
}

// admit reports whether the message is new.
func (t *thread) admit(record message.Record, want intent) (bool, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if _, known := t.state.Known[record.TS]; known {
		return false, nil
	}
	t.state.Known[record.TS] = false
	switch want {
	case toAnswer:
		t.state.Pending = append(t.state.Pending, json.RawMessage(record.Raw))
		if t.prompted && t.FollowUp == "cancel" && !t.capped() {
			t.cancel(superseded)
		}
	case toExcuse:
		t.state.Missed = true
	case toStop:
	}
	return true, t.save()
}

func (t *thread) hasNewerThan(ts message.TS) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for known := range t.state.Known {
		if known > ts {
			return true
		}
	}
	return false
}

// stop also drops the messages that wait. The agent sees them with the next one.
func (t *thread) stop() {
	_ = t.update(func(s *state) {
		s.Pending, s.Missed = nil, false
		if t.cancel != nil {
			t.cancel(stopped)
		}
	})
}

// capped reports whether the thread has had its turns for this hour. The caller holds t.mutex.
func (t *thread) capped() bool {
	t.state.Turns = slices.DeleteFunc(t.state.Turns, func(began time.Time) bool { return time.Since(began).Abs() >= time.Hour })
	return len(t.state.Turns) >= t.TurnsPerHour
}

func (t *thread) work() {
	t.finishLeftovers()
	for t.hasWork() {
		ctx, cancel := context.WithCancelCause(t.ctx)
		result, err := t.begin(cancel)
		if err != nil {
			return
		}
		out := &reply{chat: t.chat, root: t.root, id: result.ID}
		if !result.Ended {
			result = t.runTurn(ctx, out)
		}
		cancel(nil)
		t.conclude(out, result)
	}
}

// hasWork retires the thread from memory when it has none.
func (t *thread) hasWork() bool {
	t.bridge.mutex.Lock()
	defer t.bridge.mutex.Unlock()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.ctx.Err() == nil && !t.state.waits() {
		delete(t.threads, t.root)
	}
	return t.ctx.Err() == nil && t.state.waits()
}

// begin counts a turn, or returns the answer that refuses it.
func (t *thread) begin(cancel context.CancelCauseFunc) (next answer, err error) {
	next.ID = rand.Text()
	err = t.update(func(s *state) {
		t.cancel, t.prompted = cancel, false
		switch {
		case !s.waits():
			next.Ended, next.Note = true, string(stopped)
		case len(s.Pending) == 0:
			next.Ended, next.Note = true, excuse
		case t.capped():
			s.Pending, next.Ended = nil, true
			// Saying it once keeps the notices from feeding a loop themselves.
			if free := s.Turns[0].Add(time.Hour); !s.Refused.After(s.Turns[len(s.Turns)-1]) {
				s.Refused = time.Now()
				next.Note = fmt.Sprintf("This thread has reached its limit of turns for an hour (%d). Write again in %.0f min, or start a new thread.",
					t.TurnsPerHour, time.Until(free).Minutes()+0.5)
			}
		default:
			s.Turns = append(s.Turns, time.Now())
		}
		s.Answer, s.Missed = new(next), false
	})
	return next, err
}

// conclude stores an answer before it sends it, and forgets it once it is sent.
func (t *thread) conclude(out *reply, result answer) {
	defer t.settling.Wait()
	_ = t.update(func(s *state) { s.Answer, t.prompted = &result, false }) // it is worth sending all the same
	if err := out.deliver(result); !errors.Is(err, errGaveUp) {
		if err != nil {
			t.log.Error("Slack refused an answer", "thread", threadName(t.root), "error", err)
		}
		_ = t.update(func(s *state) { s.Answer = nil })
	}
}

// finishLeftovers completes what an earlier run has left in Slack. It does not put
// the same messages to the agent again, which may have acted on them.
func (t *thread) finishLeftovers() {
	t.mutex.Lock()
	left, questions := t.state.Answer, slices.Clone(t.state.Questions)
	t.mutex.Unlock()
	for _, at := range questions {
		t.takeDown(at, content{footer: "This permission request lapsed when the bridge stopped."})
	}
	if left == nil {
		return
	}
	result := *left
	if !result.Ended {
		result.Ended, result.Note = true, string(interrupted)
	}
	out := &reply{chat: t.chat, root: t.root, id: result.ID}
	if err := out.find(); !errors.Is(err, errGaveUp) {
		t.conclude(out, result)
	}
}
