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
	"strings"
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
	self    account.Account
	chat    *chat
	pool    *agent.Pool

	ctx   context.Context // ends when the bridge is to stop
	fail  context.CancelCauseFunc
	tasks sync.WaitGroup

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
	b := &bridge{paths: FindPaths(teams.Paths), home: teams.Getenv("HOME"), environ: options.Environ, log: options.Log, threads: map[message.Key]*thread{}}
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

// accept stores a message that is meant for the agent, once, and acts on it.
func (b *bridge) accept(event gjson.Result) error {
	record, err := message.ParseRecord(event.Get("channel").Str, event.Raw)
	if err != nil || !message.IsConversationID(record.Channel) || !fromPerson(event) || record.User == b.self.UserID {
		return nil
	}
	mention := "<@" + b.self.UserID + ">"
	addressed := isDM(record.Channel) || event.Get("type").Str == "app_mention" || strings.Contains(event.Get("text").Str, mention)
	if !b.allows(record.User) || !b.serves(record.Channel) {
		if addressed {
			b.log.Info("ignored a message, as its user or channel is not allowed", "user", record.User, "channel", record.Channel)
		}
		return nil
	}

	b.mutex.Lock()
	defer b.mutex.Unlock()
	root := message.Key{Channel: record.Channel, TS: cmp.Or(record.ThreadTS, record.TS)}
	t := b.threads[root]
	if t == nil {
		t = b.newThread(root)
		if joined, err := jsonfile.Read(b.paths.threadFile(root), formatVersion, &t.state); err != nil || !joined && !addressed {
			return err
		}
	}
	stop := strings.EqualFold(strings.Trim(strings.ReplaceAll(event.Get("text").Str, mention, ""), " \u00a0\n.,:!"), "stop")
	if fresh, err := t.admit(record, stop); err != nil || !fresh {
		return err
	}
	if !stop {
		b.wake(t)
		return nil
	}
	for _, other := range b.threads {
		// Outside a thread, stop means all of the conversation's.
		if other == t || !record.IsReply() && other.root.Channel == root.Channel {
			other.stop()
		}
	}
	return nil
}

// fromPerson tells what someone has just written from edits, notices and the words of bots.
func fromPerson(event gjson.Result) bool {
	return slices.Contains([]string{"message", "app_mention"}, event.Get("type").Str) &&
		slices.Contains([]string{"", "file_share", "thread_broadcast", "me_message"}, event.Get("subtype").Str) &&
		event.Get("bot_id").Str == "" && !event.Get("bot_profile").IsObject()
}
