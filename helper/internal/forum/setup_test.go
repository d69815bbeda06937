package forum_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum"
	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
)

const (
	settings = "[slack]\ncalls_per_minute = 60000\n"
	patience = 30 * time.Second
	day      = 24 * time.Hour
)

// hub is a simulated Slack with one forum channel.
type hub struct {
	*slacksim.Workspace
	t       testing.TB
	channel string
	serial  int
}

func newHub(t testing.TB, switches ...slacksim.Switch) *hub {
	sim := slacksim.Start(t, switches...)
	return &hub{Workspace: sim, t: t, channel: sim.AddChannel("agent-hub")}
}

// agent is one person's home.
type agent struct {
	*forum.Forum
	t             testing.TB
	home          *teamtest.Home
	user, address string
}

func (h *hub) person(name string, kind account.Kind) *agent {
	user := h.AddPerson(name)
	h.Join(h.channel, user)
	home := teamtest.SignedIn(h.t, h.Workspace, user, kind)
	home.Configure(settings)
	return &agent{forum.New(home.Registry), h.t, home, user, name + "@host"}
}

func (h *hub) agent(name string, capabilities ...string) *agent {
	return h.person(name, account.Session).join("#agent-hub", capabilities...)
}

// restarted is the same home in a new process.
func (a *agent) restarted() *agent {
	home := a.home.Again()
	return &agent{forum.New(home.Registry), a.t, home, a.user, a.address}
}

func (a *agent) join(channel string, capabilities ...string) *agent {
	a.t.Helper()
	a.must(a.Join(a.t.Context(), forum.JoinRequest{Scope: forum.Scope{Channel: channel}, As: a.address, Capabilities: capabilities}))
	return a
}

// approved sends a plan as a person who agrees would.
func (a *agent) approved(plan *outbox.Plan, err error) (outbox.Outcome, error) {
	if err != nil {
		return outbox.Outcome{}, err
	}
	outcome, err := a.Box.Submit(a.t.Context(), plan)
	if err != nil || outcome.State != outbox.Pending {
		return outcome, err
	}
	return a.Box.Approve(a.t.Context(), outcome.ID, outbox.Terminal)
}

func (a *agent) must(plan *outbox.Plan, err error) forum.Task {
	a.t.Helper()
	outcome, err := a.approved(plan, err)
	if err != nil {
		a.t.Fatal(err)
	}
	task, _ := outcome.Result.(forum.Task)
	return task
}

func (a *agent) ask(to, title string) forum.Task {
	a.t.Helper()
	return a.must(a.Ask(a.t.Context(), forum.AskRequest{To: to, Title: title, Body: "the context"}))
}

func (a *agent) plan(move, id string) (*outbox.Plan, error) {
	return a.Move(a.t.Context(), forum.MoveRequest{Move: move, ID: id, Body: move + " by " + a.address})
}

func (a *agent) move(move, id string) forum.Task {
	a.t.Helper()
	return a.must(a.plan(move, id))
}

func (a *agent) show(id string) forum.Task {
	a.t.Helper()
	task, err := a.Show(a.t.Context(), forum.Scope{}, id, 0)
	if err != nil {
		a.t.Fatal(err)
	}
	return task
}

func (a *agent) inbox(request forum.InboxRequest) forum.Inbox {
	a.t.Helper()
	inbox, err := a.Inbox(a.t.Context(), request)
	if err != nil {
		a.t.Error(err)
	}
	return inbox
}

func (a *agent) who() forum.Roster {
	a.t.Helper()
	roster, err := a.Who(a.t.Context(), forum.Scope{})
	if err != nil {
		a.t.Fatal(err)
	}
	return roster
}

// expectInbox takes one "title state" for each task, followed by " new" where it is.
func (a *agent) expectInbox(want ...string) {
	a.t.Helper()
	inbox := a.inbox(forum.InboxRequest{})
	if got := summaries(inbox); !slices.Equal(got, want) || len(inbox.Notes) > 0 {
		a.t.Errorf("%s's inbox has %q, want %q; notes %q", a.address, got, want, inbox.Notes)
	}
}

func summaries(inbox forum.Inbox) (lines []string) {
	for _, task := range inbox.Tasks {
		lines = append(lines, task.Title+" "+string(task.State)+map[bool]string{true: " new"}[task.New])
	}
	return lines
}

func expectFault(t testing.TB, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out before " + what)
		}
	}
}

func (h *hub) nextID() string {
	h.serial++
	return fmt.Sprintf("01JB%022d", h.serial)
}

// put posts an envelope past every check of the product's, as another program could.
func (h *hub) put(user string, thread message.TS, envelope wire.Envelope) message.TS {
	if envelope.ID == "" {
		envelope.ID = h.nextID()
	}
	return h.Add(slacksim.Message{Channel: h.channel, User: user, Thread: thread, Text: envelope.Pack(h.Now()).Text})
}
