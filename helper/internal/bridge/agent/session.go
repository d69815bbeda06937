// Package agent runs coding agents that speak the Agent Client Protocol. Each
// session has a process of its own, so that a crash, a hang or late output
// stays with one thread, and an idle session gives all its memory back.
package agent

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/build"
)

const (
	startTimeout = 2 * time.Minute
	cancelGrace  = 3 * time.Second // for the agent to end a turn and store it
	longestLine  = 64 << 20        // a loaded session repeats its images
)

// Spec says how to start an agent.
type Spec struct {
	Command []string
	Environ []string // the bridge's own environment
	Folder  string   // where the agent works
	Files   string   // where attachments are saved, which the agent may read unasked
	Unasked bool     // the agent's own rules decide what needs permission
	Session string   // the session to go on with, if the agent still has it
}

// Session is one conversation with one running agent.
type Session struct {
	Spec   Spec
	ID     string
	New    bool // it knows nothing of the thread yet
	Images bool // whether prompts may hold images

	process *process
	conn    *acp.Connection
	turn    atomic.Pointer[Turn] // nil between turns, when the agent is not heard
	closing sync.Once
}

// Crash is the error of an agent that ended by itself.
type Crash struct {
	Status    string // such as "exit status 1"
	Stderr    string // the last that it printed
	Restarted bool
}

func (c *Crash) Error() string { return "the agent crashed (" + c.Status + ")" }

func start(ctx context.Context, spec Spec) (*Session, error) {
	process, err := spawn(spec)
	if err != nil {
		return nil, fmt.Errorf("cannot start the agent: %w", err)
	}
	s := &Session{Spec: spec, process: process}
	lines := bufio.NewScanner(process.output)
	lines.Buffer(nil, longestLine)
	logging := make(chan struct{})
	s.conn = acp.NewConnection(s.handle, process.input, &sieve{lines: lines, session: s, begin: logging})
	s.conn.SetLogger(slog.New(slog.DiscardHandler))
	close(logging)

	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("the agent did not start in time; does its command speak ACP?"))
	defer cancel()
	defer context.AfterFunc(ctx, s.close)()
	if err := s.open(spec); err != nil || ctx.Err() != nil {
		if err = s.explain(err); ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.close()
		return nil, err
	}
	return s, nil
}

// request ends with the agent's answer or with its process, which is how every wait is cut short.
func request[Response any](s *Session, method string, params any) (Response, error) {
	return acp.SendRequest[Response](s.conn, context.Background(), method, params)
}

func (s *Session) open(spec Spec) error {
	hello, err := request[acp.InitializeResponse](s, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber,
		ClientInfo:      &acp.Implementation{Name: "slackhand", Version: build.Version},
	})
	if err != nil {
		return err
	}
	can := hello.AgentCapabilities
	s.Images = can.PromptCapabilities.Image

	// Both methods take the same arguments.
	earlier := acp.LoadSessionRequest{SessionId: acp.SessionId(spec.Session), Cwd: spec.Folder, McpServers: []acp.McpServer{}}
	reopened := func(method string) bool {
		_, err := request[json.RawMessage](s, method, earlier)
		return err == nil
	}
	if spec.Session != "" && (can.SessionCapabilities.Resume != nil && reopened(acp.AgentMethodSessionResume) ||
		can.LoadSession && reopened(acp.AgentMethodSessionLoad)) {
		s.ID = spec.Session
		return nil
	}
	created, err := request[struct{ SessionID string }](s, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: spec.Folder, McpServers: []acp.McpServer{}})
	s.ID, s.New = created.SessionID, true
	return err
}

// Prompt runs one turn, and returns why the agent ended it. When ctx ends first,
// the agent is told to cancel and its process is ended: the protocol does not
// say which turn an update belongs to, so nothing else keeps late ones out.
func (s *Session) Prompt(ctx context.Context, prompt []acp.ContentBlock, turn *Turn) (acp.StopReason, error) {
	id := acp.SessionId(s.ID)
	s.New = false
	defer turn.begin(ctx)()
	s.turn.Store(turn)
	defer s.turn.Store(nil)

	var response struct{ StopReason acp.StopReason }
	var waiting sync.WaitGroup
	defer waiting.Wait()
	ended := make(chan error, 1)
	waiting.Go(func() {
		var err error
		response, err = request[struct{ StopReason acp.StopReason }](s, acp.AgentMethodSessionPrompt, acp.PromptRequest{SessionId: id, Prompt: prompt})
		ended <- err
	})
	select {
	case err := <-ended:
		if ctx.Err() == nil {
			return response.StopReason, s.explain(err)
		}
		ended <- err
	case <-ctx.Done():
	}
	// An agent that has stopped reading would block this write.
	waiting.Go(func() {
		_ = s.conn.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: id})
	})
	select {
	case <-ended:
	case <-time.After(cancelGrace):
	}
	s.close()
	return acp.StopReasonCancelled, context.Cause(ctx)
}

// explain tells a crash from a failure that the agent reports itself.
func (s *Session) explain(err error) error {
	if err == nil {
		return nil
	}
	select {
	case <-s.conn.Done():
	case <-time.After(200 * time.Millisecond): // a broken pipe shows before the end of the output does
		if refusal, ok := errors.AsType[*acp.RequestError](err); ok {
			return errors.New(strings.TrimSpace("the agent failed: " + refusal.Message + " " + string(refusal.Data)))
		}
		return err
	}
	s.close()
	return &Crash{Status: s.process.command.ProcessState.String(), Stderr: s.process.stderr.String()}
}

func (s *Session) alive() bool {
	select {
	case <-s.conn.Done():
		return false
	default:
		return true
	}
}

func (s *Session) close() {
	s.closing.Do(func() {
		s.process.stop()
		<-s.conn.Done()
	})
}

// handle serves the agent's requests. It is offered no files and no terminal.
func (s *Session) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	outcome := acp.NewRequestPermissionOutcomeCancelled()
	if turn := s.turn.Load(); turn != nil {
		if option := turn.decide(ctx, gjson.ParseBytes(params)); option != "" {
			outcome = acp.NewRequestPermissionOutcomeSelected(acp.PermissionOptionId(option))
		}
	}
	return acp.RequestPermissionResponse{Outcome: outcome}, nil
}

// sieve takes the session's updates out of the agent's output, and leaves the
// rest to the SDK, which hangs up on an agent that is 1,024 updates ahead of it.
type sieve struct {
	lines   *bufio.Scanner
	session *Session
	begin   <-chan struct{} // closed once the SDK no longer logs to standard error
	rest    []byte
}

func (s *sieve) Read(into []byte) (int, error) {
	for <-s.begin; len(s.rest) == 0; {
		if !s.lines.Scan() {
			return 0, errors.New("the agent's output has ended")
		}
		line := s.lines.Text()
		if gjson.Get(line, "method").Str != acp.ClientMethodSessionUpdate {
			s.rest = []byte(line + "\n")
		} else if turn := s.session.turn.Load(); turn != nil && gjson.Get(line, "params.sessionId").Str == s.session.ID {
			turn.note(gjson.Get(line, "params.update"))
		}
	}
	count := copy(into, s.rest)
	s.rest = s.rest[count:]
	return count, nil
}
