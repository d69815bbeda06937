package workspace_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

// office is a small workspace in which "me" is signed in.
type office struct {
	*workspace.Client
	sim          *slacksim.Workspace
	home         *teamtest.Home
	me, ana, bob string
	ops          string
}

// login is one of the ways in which every operation must work.
type login struct {
	name    string
	kind    account.Kind
	options slacksim.Options
}

var (
	session = login{name: "session", kind: account.Session}
	oauth   = login{name: "oauth", kind: account.User}
	logins  = []login{
		session, oauth,
		{name: "enterprise", kind: account.Session, options: slacksim.Options{Enterprise: true}},
		{name: "session without client methods", kind: account.Session, options: slacksim.Options{Switches: []slacksim.Switch{slacksim.RefuseClientMethods}}},
	}
)

func newOffice(t *testing.T, how login) *office {
	t.Helper()
	o := &office{sim: slacksim.StartWith(t, how.options)}
	o.me, o.bob = o.sim.AddPerson("max"), o.sim.AddPerson("bob")
	o.ana = o.sim.PutPerson(slacksim.Person{Handle: "ana", RealName: "Ana García", Email: "ana@example.com", Fields: map[string]string{"Desk": "4F"}})
	o.ops = o.sim.AddChannel("operations", o.me, o.ana, o.bob)
	o.home = teamtest.SignedIn(t, o.sim, o.me, how.kind)
	o.Client = workspace.Over(o.home.Registry)
	return o
}

func underEachLogin(t *testing.T, test func(*testing.T, *office)) {
	for _, how := range logins {
		t.Run(how.name, func(t *testing.T) { test(t, newOffice(t, how)) })
	}
}

func (o *office) ago(d time.Duration) time.Time { return o.sim.Now().Add(-d) }

func (o *office) read(t *testing.T, targets ...string) *workspace.Page {
	t.Helper()
	return must(o.Read(t.Context(), workspace.ReadRequest{Targets: targets}))(t)
}

func (o *office) wantNoListing(t *testing.T) {
	t.Helper()
	if listings := o.sim.Count("users.list", "conversations.list"); listings > 0 {
		t.Errorf("listed the workspace %d times: %v", listings, o.sim.Counts())
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %s with %q", err, code, words)
	}
}

func wantNote(t *testing.T, reach workspace.Reach, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(reach.Notes, "\n"), words) {
		t.Errorf("notes %q lack %q", reach.Notes, words)
	}
}

func lines(messages []message.Message) (all []string) {
	for _, m := range messages {
		all = append(all, fmt.Sprintf("%s: %s", m.UserName, m.Text))
	}
	return all
}

func sorted(all []string) []string { return slices.Sorted(slices.Values(all)) }

// allPages follows the cursors to the end, and joins the parts of long messages.
func allPages(t *testing.T, next func(cursor string) (*workspace.Page, error)) (messages []message.Message) {
	t.Helper()
	for cursor, pages := "", 0; pages < 1000; pages++ {
		page := must(next(cursor))(t)
		for _, m := range page.Messages {
			if at := slices.IndexFunc(messages, func(other message.Message) bool { return other.Key() == m.Key() }); m.Continued && at >= 0 {
				messages[at].Text += m.Text
			} else {
				messages = append(messages, m)
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			return messages
		}
	}
	t.Fatal("the cursors never end")
	return nil
}
