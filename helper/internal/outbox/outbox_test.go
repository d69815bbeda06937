package outbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
)

// scene is ana, signed in, with bob in #ops and #general.
type scene struct {
	*testing.T
	*outbox.Box
	sim                    *slacksim.Workspace
	home                   *teamtest.Home
	login                  slacksim.Credentials
	ana, bob, ops, general string
}

func start(t *testing.T, kind account.Kind, switches ...slacksim.Switch) *scene {
	return startIn(t, slacksim.Start(t, switches...), kind)
}

func startIn(t *testing.T, sim *slacksim.Workspace, kind account.Kind) *scene {
	s := &scene{T: t, sim: sim, home: teamtest.New(t, sim), ana: sim.AddPerson("ana"), bob: sim.AddPerson("bob")}
	s.ops, s.general = sim.AddChannel("ops", s.ana, s.bob), sim.AddChannel("general", s.ana, s.bob)
	s.login, s.Box = s.home.SignIn(sim, s.ana, kind), &outbox.Box{Teams: s.home.Registry}
	return s
}

// eachLogin runs a test under each kind of login, with Slack at its kindest and at its harshest.
func eachLogin(t *testing.T, test func(*scene)) {
	harsh := []slacksim.Switch{
		slacksim.ShortPages, slacksim.RootOnce, slacksim.RepliesBackward, slacksim.ReplyGivesThread, slacksim.NoTombstones,
		slacksim.SplitLongText, slacksim.DeduplicatePosts, slacksim.SlowSharing, slacksim.RefuseSessionMarkdown,
	}
	for name, login := range map[string]struct {
		kind account.Kind
		slacksim.Options
	}{
		"session":       {account.Session, slacksim.Options{}},
		"harsh session": {account.Session, slacksim.Options{Switches: harsh}},
		"enterprise":    {account.Session, slacksim.Options{Enterprise: true}},
		"token":         {account.User, slacksim.Options{}},
		"harsh token":   {account.User, slacksim.Options{Switches: harsh}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(startIn(t, slacksim.StartWith(t, login.Options), login.kind))
		})
	}
}

func (s *scene) post(target, text string) (*outbox.Plan, error) {
	return s.Post(s.Context(), outbox.Post{Target: target, Text: text})
}

func (s *scene) submit(plan *outbox.Plan, err error) outbox.Outcome {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
	outcome, err := s.Submit(s.Context(), plan)
	if err != nil {
		s.Fatal(err)
	}
	return outcome
}

// pending also makes sure that nothing was written on the way.
func (s *scene) pending(plan *outbox.Plan, err error) outbox.Outcome {
	s.Helper()
	before := len(s.sim.Writes())
	outcome := s.submit(plan, err)
	if outcome.State != outbox.Pending || len(s.sim.Writes()) != before {
		s.Fatalf("%s, with the writes %v", outcome.State, s.sim.Writes())
	}
	return outcome
}

func (s *scene) try(plan *outbox.Plan, err error) (outbox.Outcome, error) {
	s.Helper()
	return s.Approve(s.Context(), s.pending(plan, err).ID, outbox.Terminal)
}

func (s *scene) send(plan *outbox.Plan, err error) outbox.Outcome {
	s.Helper()
	outcome, err := s.try(plan, err)
	if err != nil || outcome.State != outbox.Sent || len(outcome.Notes) > 0 {
		s.Fatalf("%s %q: %v", outcome.State, outcome.Notes, err)
	}
	return outcome
}

// refused returns a check that an operation failed with the code and the words.
func (s *scene) refused(code fault.Code, words string) func(any, error) {
	return func(_ any, err error) {
		s.Helper()
		teamtest.WantFault(s, err, code, words)
	}
}

func (s *scene) nothingWritten() {
	s.Helper()
	if writes := s.sim.Writes(); len(writes) > 0 {
		s.Errorf("Slack received %v", writes)
	}
}

func (s *scene) holds(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("no %q in\n%s", part, text)
		}
	}
}

func (s *scene) same(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Error(diff)
	}
}

// read gives what a reader gets of each message in Slack.
func (s *scene) read(channel string) (texts []string) {
	for _, shown := range s.home.Default().Render(s.Context(), s.sim.Messages(channel)) {
		texts = append(texts, shown.Text)
	}
	return texts
}

func (s *scene) archived(channel string, ts message.TS) message.Record {
	s.Helper()
	record, found, err := s.home.Default().Archive.Get(s.Context(), message.Key{Channel: channel, TS: ts})
	if !found {
		s.Fatalf("%s is not in the archive: %v", ts, err)
	}
	return record
}

func (s *scene) file(name, content string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.Fatal(err)
	}
	return path
}

func (s *scene) upload(text string, paths ...string) (*outbox.Plan, error) {
	return s.Post(s.Context(), outbox.Post{Target: "#ops", Text: text, Files: paths})
}

func at(ts message.TS) string { return "#ops/" + ts.String() }
