package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"

	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/config"
)

// stopNotes explain an answer that the agent did not finish.
var stopNotes = map[acp.StopReason]string{
	acp.StopReasonMaxTokens:       "The agent ran out of tokens.",
	acp.StopReasonMaxTurnRequests: "The agent reached its limit of steps for one turn.",
	acp.StopReasonRefusal:         "The agent refused to go on.",
	acp.StopReasonCancelled:       "The agent cancelled this turn.",
}

// runTurn puts the waiting messages to the agent, and shows its progress meanwhile.
func (t *thread) runTurn(ctx context.Context, out *reply) answer {
	began := time.Now()
	turn := &agent.Turn{Overflow: func() { t.cancel(tooLong) }}
	var admitted atomic.Bool
	var streaming sync.WaitGroup
	live, endStream := context.WithCancel(ctx)
	streaming.Go(func() {
		out.stream(live, func() agent.Progress {
			if !admitted.Load() && time.Since(began) > time.Second {
				return agent.Progress{Activity: "Waiting for other threads to finish…"}
			}
			return turn.Progress()
		})
	})

	var reason acp.StopReason
	err := t.pool.Use(ctx, threadName(t.root), t.agentSpec, func() { admitted.Store(true) }, func(session *agent.Session) (err error) {
		reason, err = t.converse(ctx, session, turn)
		return err
	})
	endStream()
	streaming.Wait()

	result := answer{ID: out.id, Ended: true, Text: agent.Redact(turn.Progress().Text)}
	switch blank := strings.TrimSpace(result.Text) == ""; {
	case blank && errors.Is(err, superseded): // the next answer takes its place
	case err != nil:
		result.Note = t.explain(err)
	case blank:
		result.Note = cmp.Or(stopNotes[reason], "The agent ended its turn without an answer.")
	default:
		result.Note = stopNotes[reason]
	}
	t.log.Info("turn ended", "thread", threadName(t.root), "took", time.Since(began).Round(time.Millisecond), "note", result.Note)
	return result
}

// explain says why a turn has no whole answer.
func (t *thread) explain(err error) string {
	if why, ok := errors.AsType[ending](err); ok {
		return string(why)
	}
	if t.ctx.Err() != nil {
		return string(interrupted)
	}
	// An agent that fails before its prompt would fail on these messages for ever.
	_ = t.update(func(s *state) {
		if !t.prompted {
			s.Pending = nil
		}
	})
	if crash, ok := errors.AsType[*agent.Crash](err); ok {
		t.log.Error(crash.Error(), "thread", threadName(t.root), "stderr", agent.Redact(crash.Stderr))
		if crash.Restarted { // the prompt is not repeated, since the agent may have acted on it
			return "Error: " + crash.Error() + ". It has been restarted; write again to go on."
		}
	}
	return "Error: " + brief(err.Error(), 500) + ". The agent is restarted with your next message."
}

// agentSpec also makes the thread's own folder.
func (t *thread) agentSpec() (agent.Spec, error) {
	own := filepath.Join(t.paths.Work, threadName(t.root))
	t.mutex.Lock()
	defer t.mutex.Unlock()
	spec := agent.Spec{
		Command: t.command, Environ: t.environ, Unasked: t.AutoApprove, Session: t.state.Session,
		Folder: cmp.Or(t.Projects[t.root.Channel], own), Files: filepath.Join(own, "attachments"),
	}
	if err := os.MkdirAll(own, config.DirMode); err != nil {
		return spec, err
	}
	if top := repositoryOf(own); top == "" || top == resolved(own) {
		return spec, nil
	}
	// Where the home is a repository, opencode would take all of it for its project. An empty one here ends its search.
	git := filepath.Join(own, ".git")
	return spec, errors.Join(
		os.MkdirAll(filepath.Join(git, "objects"), config.DirMode), os.MkdirAll(filepath.Join(git, "refs"), config.DirMode),
		os.WriteFile(filepath.Join(git, "HEAD"), []byte("ref: refs/heads/main\n"), config.FileMode))
}

// converse is the part of a turn that needs the agent.
func (t *thread) converse(ctx context.Context, session *agent.Session, turn *agent.Turn) (acp.StopReason, error) {
	var next prompt
	for taken := false; !taken; {
		t.mutex.Lock()
		pending, known := slices.Clone(t.state.Pending), maps.Clone(t.state.Known)
		t.mutex.Unlock()
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		next = t.buildPrompt(ctx, session, pending, known)
		if err := t.update(func(s *state) {
			// What has arrived meanwhile joins this prompt.
			if taken = ctx.Err() == nil && len(s.Pending) == len(pending); taken {
				t.prompted, s.Pending = true, nil
				s.show(session, next.shown)
			}
		}); err != nil {
			return "", err
		}
	}

	ctx, cancel := context.WithTimeoutCause(ctx, t.TurnTimeout, ending(fmt.Sprintf("The turn timed out after %s.", t.TurnTimeout)))
	defer cancel()
	turn.Ask = func(ctx context.Context, request agent.Request) bool { return t.ask(ctx, next.speaker, request) }
	first := session.New
	reason, err := session.Prompt(ctx, next.blocks, turn)
	if err != nil && !turn.Progress().Heard {
		// The agent may not have kept this prompt, so the next one repeats it.
		_ = t.update(func(s *state) {
			if s.hide(next.shown); first {
				s.Session = ""
			}
		})
	}
	return reason, err
}
