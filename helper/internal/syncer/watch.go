package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

const (
	// superviseEvery is how soon a new login or setting takes effect, and how soon another process takes over.
	superviseEvery = time.Second
	// afterFailure is the longest wait for another try.
	afterFailure = time.Minute
)

// Observer hears what a watch does, one call at a time.
type Observer struct {
	Synced func(Result, error) // after each sync
	Note   func(text string)   // when a workspace begins or ceases to be watched
}

// Unattended reports whether calls that nobody has asked for may be made with the workspace's login.
func Unattended(t *team.Team) bool { return whyNotUnattended(t.Account, t.Config) == "" }

func whyNotUnattended(owner account.Account, settings config.Config) string {
	switch {
	case !owner.SignedIn():
		return "it has no login"
	case owner.Problem != "":
		return "the login no longer works"
	case owner.Kind == account.Session && owner.IsEnterprise() && !settings.Archive.SyncEnterprise:
		return "it is an Enterprise browser session, and archive.sync_enterprise is false"
	}
	return ""
}

func whyNotWatched(owner account.Account, settings config.Config, asked bool) string {
	switch {
	case !settings.Archive.Enabled:
		return "archive.enabled is false"
	case !settings.Archive.AutoSync && !asked:
		return "archive.auto_sync is false"
	}
	return whyNotUnattended(owner, settings)
}

// Watch keeps the archives up to date for a server, silently, until ctx ends. Any number
// of processes may watch: one syncs each workspace, and another takes over when it exits.
func Watch(ctx context.Context, teams *team.Registry) {
	s := &supervisor{Observer: Observer{Synced: func(Result, error) {}, Note: func(string) {}}, teams: teams}
	s.run(ctx)
}

// WatchAsked is Watch for a user who has asked for it, so archive.auto_sync does
// not apply. It watches the named workspace, or all for "".
func WatchAsked(ctx context.Context, teams *team.Registry, workspace string, observer Observer) error {
	s := &supervisor{Observer: observer, teams: teams, asked: true}
	if _, err := teams.List(); err != nil {
		return err
	}
	if workspace != "" {
		selected, err := teams.Select(workspace)
		if err != nil {
			return err
		}
		if len(selected) == 1 {
			s.only = selected[0].Account.Name
		}
	}
	s.run(ctx)
	return nil
}

// supervisor runs a watcher for each workspace that this process leads.
type supervisor struct {
	Observer
	teams *team.Registry
	asked bool
	only  string

	watchers map[string]*watcher
	notes    map[string]string
	telling  sync.Mutex
}

func (s *supervisor) run(ctx context.Context) {
	s.watchers, s.notes = map[string]*watcher{}, map[string]string{}
	defer s.keepOnly(nil)
	for {
		s.review(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(superviseEvery):
		}
	}
}

type watcher struct {
	team *team.Team
	stop func()
}

// review stops all work while the settings cannot be read, since they may exclude anything.
func (s *supervisor) review(ctx context.Context) {
	accounts, err := s.teams.List()
	settings, _ := s.teams.Config() // List has read them too
	if err != nil {
		s.keepOnly(nil)
		s.note("", err.Error())
		return
	}
	if len(accounts) == 0 {
		s.note("", "waiting for a login: run `slackhand login`")
	}
	var wanted []string
	for _, owner := range accounts {
		if s.only != "" && s.only != owner.Name {
			continue
		}
		if reason := whyNotWatched(owner, settings, s.asked); reason != "" {
			s.note(owner.Name, "not watched, since "+reason)
		} else if err := s.lead(ctx, owner.Name); err != nil {
			s.note(owner.Name, err.Error())
		} else {
			wanted = append(wanted, owner.Name)
		}
	}
	s.keepOnly(wanted)
}

func (s *supervisor) keepOnly(names []string) {
	maps.DeleteFunc(s.watchers, func(name string, w *watcher) bool {
		if slices.Contains(names, name) {
			return false
		}
		w.stop()
		return true
	})
}

// lead watches the workspace with its present login and settings, unless another process does.
func (s *supervisor) lead(ctx context.Context, name string) error {
	if running := s.watchers[name]; running != nil {
		if t, err := s.teams.Team(name); t == running.team || err != nil {
			return err
		}
		running.stop()
		delete(s.watchers, name)
	}
	lock, err := lockOf(s.teams.Paths, name, watcherLock)
	if err != nil {
		return err
	}
	if mine, err := lock.TryLock(); err != nil {
		return err
	} else if !mine {
		s.note(name, "another process is watching it; this one takes over when that ends")
		return nil
	}
	t, err := s.teams.Team(name)
	if err != nil {
		_ = lock.Unlock()
		return err
	}
	s.note(name, "watching")
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	work.Go(func() { s.watch(ctx, t) })
	s.watchers[name] = &watcher{t, func() { cancel(); work.Wait(); _ = lock.Unlock() }}
	return nil
}

func (s *supervisor) watch(ctx context.Context, t *team.Team) {
	var listener sync.WaitGroup
	defer listener.Wait()
	connected := make(chan struct{}, 1)
	options := Options{background: true, Budget: max(t.Config.Archive.Interval, time.Minute)}
	if t.Account.Kind == account.Session {
		options.answered = sync.OnceFunc(func() { listener.Go(func() { listen(ctx, t, connected) }) })
	}
	for {
		result, err := Sync(ctx, t, options)
		if ctx.Err() != nil {
			return
		}
		s.telling.Lock()
		s.Synced(result, err)
		s.telling.Unlock()
		pause := t.Config.Archive.Interval
		if err != nil {
			pause = min(pause, afterFailure)
		} else if result.Stopped != "" {
			pause = max(result.retryAfter, superviseEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-connected:
		case <-time.After(pause):
		}
	}
}

// listen applies the websocket's events. Whatever it misses or fails to store,
// and all where there is no socket, the next sync finds.
func listen(ctx context.Context, t *team.Team, connected chan<- struct{}) {
	ctx = slack.Background(ctx)
	_ = t.Slack.Listen(ctx, func(event gjson.Result) {
		if event.Get("type").Str != "hello" {
			_ = apply(ctx, t, event)
			return
		}
		select {
		case connected <- struct{}{}:
		default:
		}
	})
}

// note says each thing once.
func (s *supervisor) note(workspace, text string) {
	s.telling.Lock()
	defer s.telling.Unlock()
	if s.notes[workspace] != text {
		s.notes[workspace] = text
		s.Note(cmp.Or(workspace, "slackhand") + ": " + text)
	}
}
