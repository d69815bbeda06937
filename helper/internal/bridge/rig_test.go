package bridge

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"slackhand/helper/internal/bridge/acptest"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/message"
)

func TestMain(m *testing.M) {
	acptest.Main()
	goleak.VerifyTestMain(m)
}

// rig is a bridge that ana owns and bob may use, but eve may not.
type rig struct {
	*testing.T
	sim                     *slacksim.Workspace
	home                    *teamtest.Home
	agent                   acptest.Agent
	ana, bob, eve, bot, ops string
	second                  time.Duration
	environ                 []string
	log                     transcript
	stop                    func() error
}

type transcript struct {
	sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(line []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	return t.text.Write(line)
}

func (t *transcript) String() string {
	t.Lock()
	defer t.Unlock()
	return t.text.String()
}

func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	sim := slacksim.Start(t)
	r := &rig{T: t, sim: sim, home: teamtest.New(t, sim), agent: acptest.Agent(t.TempDir()), second: 20 * time.Millisecond}
	r.ana, r.bob, r.eve, r.bot = sim.AddPerson("ana"), sim.AddPerson("bob"), sim.AddPerson("eve"), sim.AddBot("helper")
	r.ops = sim.AddChannel("ops", r.ana, r.bob, r.eve, r.bot)
	var scopes []string
	for _, scope := range manifest().Get("oauth_config.scopes.bot").Array() {
		scopes = append(scopes, scope.Str)
	}
	r.home.Env["HOME"], r.home.Env[botVariable], r.home.Env[appVariable] = t.TempDir(), sim.BotToken(r.bot, scopes...).Token, sim.AppToken(r.bot)
	r.configure(settings)
	return r
}

func (r *rig) configure(settings string) {
	r.home.Configure(fmt.Sprintf("[bridge]\nallowed_user_ids = [%q, %q]\n%s", r.ana, r.bob, settings))
}

func (r *rig) run(ctx context.Context, abilities ...string) error {
	return Run(ctx, r.home.Registry, Options{
		AgentCmd: r.agent.Command(abilities...), Environ: append(r.environ, "PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"),
		Log: slog.New(slog.NewTextHandler(&r.log, nil)), second: r.second,
	})
}

// start returns once the bridge is connected. No agent may outlive it.
func (r *rig) start(abilities ...string) *rig {
	r.until("the last connection to close", func() bool { return r.sim.Sockets() == 0 })
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- r.run(ctx, abilities...) }()
	stop := sync.OnceValue(func() error {
		cancel()
		return <-ended
	})
	r.stop = stop
	r.Cleanup(func() {
		if err := stop(); err != nil {
			r.Errorf("the bridge failed: %v", err)
		}
		r.until("the agents to end", func() bool { return r.agent.Running() == 0 })
	})
	r.until("the connection", func() bool { return r.sim.Sockets() == 1 })
	return r
}

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("waited in vain for %s\nops: %.300q\nlog:\n%s", what, r.sim.Texts(r.ops), &r.log)
		}
	}
}

func (r *rig) mention(user, text string) message.Key {
	return message.Key{Channel: r.ops, TS: r.sim.Post(r.ops, user, "<@"+r.bot+"> "+text)}
}

func (r *rig) dm(user, text string) message.Key {
	channel := r.sim.AddDM(user, r.bot)
	return message.Key{Channel: channel, TS: r.sim.Post(channel, user, text)}
}

func (r *rig) reply(root message.Key, user, text string) {
	r.sim.Reply(root.Channel, root.TS, user, text)
}

// posts are the bot's messages in a thread, or without a TS outside any.
func (r *rig) posts(root message.Key) []message.Record {
	return slices.DeleteFunc(r.sim.Messages(root.Channel), func(m message.Record) bool { return m.User != r.bot || m.ThreadTS != root.TS })
}

func (r *rig) said(root message.Key) (texts []string) {
	for _, post := range r.posts(root) {
		texts = append(texts, markup.Markdown(post.Raw, nil))
	}
	return texts
}

// sees waits for a message of the bot's that holds the text.
func (r *rig) sees(root message.Key, text string) (ts message.TS) {
	r.Helper()
	r.until(fmt.Sprintf("%q", text), func() bool {
		for _, post := range r.posts(root) {
			if strings.Contains(markup.Markdown(post.Raw, nil), text) {
				ts = post.TS
			}
		}
		return ts != 0
	})
	return ts
}

// settle waits until every event has been taken, and the thread has nothing left to do.
func (r *rig) settle(root message.Key) {
	r.Helper()
	r.acknowledged()
	r.until("the thread to rest", func() bool {
		var stored state
		_, err := jsonfile.Read(FindPaths(r.home.Paths).threadFile(root), formatVersion, &stored)
		return err == nil && !stored.unfinished()
	})
}

func (r *rig) acknowledged() {
	r.Helper()
	r.until("acknowledgements", func() bool {
		return !slices.ContainsFunc(r.sim.Envelopes(), func(e slacksim.Envelope) bool { return !e.Acknowledged })
	})
}

// ends checks all that the bot has said in a thread once that is at rest.
func (r *rig) ends(root message.Key, want ...string) {
	r.Helper()
	r.settle(root)
	if got := r.said(root); !slices.Equal(got, want) {
		r.Fatalf("the thread holds\n%q, want\n%q\n%s", got, want, &r.log)
	}
}

func (r *rig) lastPrompt() string {
	prompts := r.agent.Prompts()
	return prompts[len(prompts)-1]
}

// holds checks for each piece of text, or after a ! for its absence.
func holds(t testing.TB, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if bare, absent := strings.CutPrefix(piece, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %q in:\n%.2000s", piece, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
