// Package bridge is a Slack bot that relays each thread to a session of a
// coding agent on this machine.
//
// An event is stored in its thread's file before it is acknowledged. A thread
// with work has one goroutine, which runs its turns in order. Each message that
// the bridge posts carries a marker, by which a restart finds what has arrived.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Options are what Run takes besides the configuration.
type Options struct {
	AgentCmd string   // in place of bridge.agent_cmd
	Environ  []string // what the agent's environment is made from
	Log      *slog.Logger

	second time.Duration // of Slack's limits; tests shorten it
}

// farewell is how long a bridge that is stopping may take to tell its threads.
const farewell = 8 * time.Second

type bridge struct {
	settings
	paths   Paths
	home    string
	environ []string
	log     *slog.Logger
	now     func() time.Time
	self    account.Account
	chat    *chat
	pool    *agent.Pool

	ctx       context.Context // ends when the bridge is to stop
	fail      context.CancelCauseFunc
	tasks     sync.WaitGroup
	connected chan struct{} // signals each new connection

	mutex     sync.Mutex // taken before a thread's
	threads   map[message.Key]*thread
	questions sync.Map // the open ones by ID, each a chan verdict
	names     sync.Map // of allowed users, by ID
}

// Run serves until ctx ends, which is no error.
func Run(ctx context.Context, teams *team.Registry, options Options) error {
	all, err := teams.Config()
	if err = cmp.Or(teams.CheckPersonal(), err); err != nil {
		return err
	}
	b := &bridge{
		paths: FindPaths(teams.Paths), home: teams.Getenv("HOME"), environ: options.Environ, log: options.Log, now: teams.Now,
		connected: make(chan struct{}, 1), threads: map[message.Key]*thread{},
	}
	all.Bridge.AgentCmd = cmp.Or(options.AgentCmd, all.Bridge.AgentCmd)
	if b.settings, err = checkSettings(all.Bridge, teams.Paths, b.home); err != nil {
		return err
	}
	login, err := loadTokens(teams)
	if err != nil {
		return err
	}
	lock, err := b.lock()
	if err != nil {
		return err
	}
	defer lock.Close()

	network, err := slack.NewNetwork(all.Slack, teams.Getenv)
	if err != nil {
		return err
	}
	defer network.Close()
	client, err := newClient(teams, all, login.Bot)
	if err != nil {
		return err
	}
	defer client.Close()

	b.ctx, b.fail = context.WithCancelCause(ctx)
	lasting, silence := context.WithCancel(context.WithoutCancel(ctx))
	defer silence()
	b.chat = newChat(lasting, client, cmp.Or(options.second, time.Second), b.log, b.fail)
	b.pool = agent.NewPool(b.MaxTurns, b.IdleTimeout)

	b.fail(b.serve(network, login.App))
	defer time.AfterFunc(farewell, silence).Stop()
	b.tasks.Wait()
	b.pool.Close()
	if err = context.Cause(b.ctx); errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

// lock keeps out a second bridge, with which Slack would divide the events.
func (b *bridge) lock() (*flock.Flock, error) {
	if err := os.MkdirAll(b.paths.Threads, config.DirMode); err != nil {
		return nil, err
	}
	lock := flock.New(b.paths.Threads+".lock", flock.SetPermissions(config.FileMode))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = fault.New(fault.Unavailable, "a bridge is already running").Then("stop it first; it may be the service")
	}
	return lock, err
}

func (b *bridge) serve(network *slack.Network, appToken string) (err error) {
	var missing []string
	if b.self, missing, err = identify(b.ctx, b.chat.client); err != nil {
		return err
	}
	if len(missing) > 0 {
		b.log.Warn("the bot token lacks scopes; add them to the app, and install it again", "scopes", missing)
	}
	b.chat.user = b.self.UserID
	if err := b.resume(); err != nil {
		return err
	}
	b.tasks.Go(func() { b.fail(b.catchUp()) })
	return b.listen(b.ctx, network, appToken)
}

// resume takes up the threads that the last run left unfinished.
func (b *bridge) resume() error {
	files, err := os.ReadDir(b.paths.Threads)
	if err != nil {
		return err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		t := b.newThread(message.Key{})
		if _, err := jsonfile.Read(filepath.Join(b.paths.Threads, file.Name()), formatVersion, &t.state); err != nil {
			return err
		}
		// The lists may have changed since.
		t.state.Pending = slices.DeleteFunc(t.state.Pending, func(event json.RawMessage) bool {
			return !b.allows(gjson.GetBytes(event, "user").Str) || !b.serves(t.state.Root.Channel)
		})
		isFresh := func(event json.RawMessage) bool {
			return !b.isStale(message.OptionalTS(gjson.GetBytes(event, "ts").Str))
		}
		if len(t.state.Pending) > 0 && !slices.ContainsFunc(t.state.Pending, isFresh) {
			t.state.Pending, t.state.Missed = nil, true
		}
		if t.root = t.state.Root; t.state.unfinished() {
			b.wake(t)
		}
	}
	return nil
}

// wake gives a thread its goroutine unless it has one. The caller holds b.mutex.
func (b *bridge) wake(t *thread) {
	if b.threads[t.root] == nil {
		b.threads[t.root] = t
		b.tasks.Go(t.work)
	}
}
