package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

// writer runs commands as ana, and checks that Slack gets a write only when a command says sent.
type writer struct {
	*testing.T
	sim      *slacksim.Workspace
	home     *teamtest.Home
	ana, ops string
}

func newWriter(t *testing.T) writer {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	return writer{t, sim, teamtest.SignedIn(t, sim, ana, account.Session), ana, sim.AddChannel("ops", ana, sim.AddPerson("bob"), sim.AddPerson("eve"))}
}

// written is how the result of a write that was made starts.
const written = "(?m)^(sent|done): "

// run wants output that matches a pattern.
func (w writer) run(process Process, command string, code int, want string) string {
	w.Helper()
	var out strings.Builder
	if process.Out, process.Getenv = &out, w.home.Getenv; process.Err == nil {
		process.Err = &out
	}
	before := len(w.sim.Writes())
	got := Run(w.Context(), strings.Fields(command), process)
	if wrote := len(w.sim.Writes()) > before; got != code || !regexp.MustCompile(want).MatchString(out.String()) || wrote != (want == written) {
		w.Fatalf("%s: want %q, got exit code %d, wrote: %v, %s", command, want, got, wrote, &out)
	}
	return out.String()
}

func (w writer) piped(input, command string, code int, want string) string {
	w.Helper()
	return w.run(Process{In: strings.NewReader(input)}, command, code, want)
}

// typed runs the command on a terminal, and returns what that showed.
func (w writer) typed(answer, command string, code int, want string) string {
	w.Helper()
	keyboard, terminal, err := pty.Open()
	if err != nil {
		w.Fatal(err)
	}
	defer keyboard.Close()
	screen := make(chan []byte)
	go func() {
		shown, _ := io.ReadAll(keyboard) // it ends with an error when the terminal closes
		screen <- shown
	}()
	_, _ = io.WriteString(keyboard, answer+"\n")
	w.run(Process{In: terminal, Err: terminal}, command, code, want)
	_ = terminal.Close()
	return string(<-screen)
}

func TestEveryWriteCommandNeedsAPersonAtATerminal(t *testing.T) {
	w := newWriter(t)
	mine := func() string { return "#ops/" + w.sim.Post(w.ops, w.ana, "mine").String() }
	canvas := w.sim.AddCanvas(w.ops, w.ana, "Notes", "text")
	list := w.sim.AddList(slacksim.List{Title: "Bugs", User: w.ana, Columns: []slacksim.Column{{Name: "Title"}}})
	file := filepath.Join(t.TempDir(), "trace.txt")
	if err := os.WriteFile(file, []byte("trace"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.typed("y", "list add "+list+" Title=first", exitDone, written)
	entries, err := (&outbox.Box{Teams: w.home.Registry}).Audit("", 1)
	if err != nil {
		t.Fatal(err)
	}
	later := &outbox.Box{Teams: w.home.Again().Registry}
	later.Teams.Now = func() time.Time { return time.Now().Add(outbox.Lifetime + time.Second) }
	for _, command := range []string{
		"post #ops hello", "post @bob hello", "post " + mine() + " hello --broadcast", "post #ops hello --at +30d", "post " + mine() + " hello --draft",
		"post #ops --file " + file, "edit " + mine() + " hello", "delete " + mine(), "react " + mine() + " eyes", "mark-read #ops",
		"create new", "create @bob @eve", "canvas create New hello", "canvas edit " + canvas + " hello --mode replace",
		"list create New Title Due:date", "list rename " + list + " Old", "list add " + list + " Title=hello",
		"list update " + list + " " + entries[0].Created[0] + " Title=hello",
	} {
		plan := func() string {
			return regexp.MustCompile(`id=(\w+)`).FindStringSubmatch(w.piped("y\n", command, exitFailed, "pending"))[1]
		}
		w.typed("y", command+" --dry-run", exitDone, "dry run")
		w.typed("", command, exitFailed, "declined")

		declined := plan()
		w.piped("y\n", "approve "+declined, exitFailed, "needs a person at a terminal")
		w.typed("n", "approve "+declined, exitFailed, "declined")
		w.typed("y", "approve "+declined, exitFailed, "")

		altered := plan()
		path := filepath.Join(w.home.Paths.State, "outbox", "pending", altered+".json")
		stored, _ := os.ReadFile(path)
		if err := os.WriteFile(path, append(stored, ' '), 0o600); err != nil {
			t.Fatal(err)
		}
		w.typed("y", "approve "+altered, exitFailed, "")

		if stale := plan(); strings.Contains(command, file) {
			if err := os.WriteFile(file, []byte("changed"), 0o600); err != nil {
				t.Fatal(err)
			}
			w.typed("y", "approve "+stale, exitFailed, "")
		} else if _, err := later.Approve(t.Context(), stale, outbox.Terminal); err == nil || !strings.Contains(err.Error(), "expired") {
			t.Errorf("%s: approved late: %v", command, err)
		}

		approved := plan()
		w.piped("", "approve", exitDone, approved)
		if screen := w.typed("y", "approve "+approved, exitDone, written); !strings.Contains(screen, " in acme, as ana") {
			t.Errorf("%s: the terminal showed %q", command, screen)
		}
		w.typed("y", "approve "+approved, exitFailed, "")
		w.piped("", "audit --limit 1", exitDone, approved+" · sent · terminal")
	}
}

func TestAScriptPostsUnderWritesAuto(t *testing.T) {
	w := newWriter(t)
	w.home.Configure("[writes]\nauto = ['#ops']")
	w.piped("\ufeff**built**\r\nok\r\n", "post #ops - --model ci", exitDone, written)
	w.piped("", "read #ops --offline", exitDone, `🤖 ci: \*\*built\*\*\n  ok`)
	w.piped("", "audit --json", exitDone, `"approval":"policy"`)
	w.piped("", "post @bob hello", exitFailed, "pending")
}
