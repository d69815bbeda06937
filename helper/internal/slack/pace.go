package slack

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

type backgroundKey struct{}

// Background marks the calls made with the returned context as background work.
// All processes together make them at calls_per_minute, after a first burst of
// half that many, and they leave half of each method's allowance to the user.
func Background(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

func isBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }

// tier returns how many calls of the method Slack allows in a minute.
func tier(method string) int {
	switch method {
	case "rtm.connect":
		return 2
	case "conversations.list", "conversations.create", "users.list", "search.messages", "emoji.list",
		"usergroups.list", "reactions.remove", "canvases.create",
		"slackLists.create", "slackLists.update", "slackLists.items.list", "slackLists.items.info":
		return 20
	case "auth.test", "users.info", "users.profile.get", "conversations.members",
		"files.info", "files.getUploadURLExternal", "files.completeUploadExternal":
		return 100
	}
	return 50
}

// bucket admits perMinute calls a minute, and burst of them at once.
type bucket struct {
	name             string
	perMinute, burst int
}

func (b bucket) interval() time.Duration { return time.Minute / time.Duration(b.perMinute) }

// ledger is what the processes of one login share. Nobody books a turn ahead,
// so there is no queue in which a user's call could stand behind others.
type ledger struct {
	Version int                  `json:"version"`
	Full    map[string]time.Time `json:"full"`    // by bucket: when it has refilled
	Blocked map[string]time.Time `json:"blocked"` // by method: when Retry-After ends
}

const ledgerVersion = 1

// take spends one call from each bucket, or says how long to wait before asking again.
func (l *ledger) take(method string, buckets []bucket, now time.Time) time.Duration {
	wait := max(l.Blocked[method].Sub(now), 0)
	for _, b := range buckets {
		wait = max(wait, max(l.Full[b.name].Sub(now), 0)-time.Duration(max(b.burst-1, 0))*b.interval())
	}
	if wait == 0 {
		for _, b := range buckets {
			l.Full[b.name] = now.Add(max(l.Full[b.name].Sub(now), 0) + b.interval())
		}
	}
	return wait
}

// prune drops what has passed, and what only a clock that was set back can explain.
func (l *ledger) prune(now time.Time) {
	maps.DeleteFunc(l.Full, func(_ string, at time.Time) bool { return at.Before(now) || at.Sub(now) > 2*time.Minute })
	maps.DeleteFunc(l.Blocked, func(_ string, at time.Time) bool { return at.Before(now) || at.Sub(now) > 2*time.Hour })
}

// pacer keeps a login within Slack's limits and the user's own.
type pacer struct {
	path           string // "" for a login that is not stored yet, which shares nothing
	callsPerMinute int
	tiers          bool // they describe Slack's servers; any other says its limits with 429s

	mutex   sync.Mutex
	private ledger
}

func newPacer(options Options, tiers bool) *pacer {
	pace := &pacer{callsPerMinute: max(options.Config.Slack.CallsPerMinute, 1), tiers: tiers, private: newLedger()}
	if login := options.Account; login.Name != "" {
		pace.path = filepath.Join(options.Paths.WorkspaceState(login.Name), "pace-"+string(login.Kind)+".json")
	}
	return pace
}

func newLedger() ledger {
	return ledger{Version: ledgerVersion, Full: map[string]time.Time{}, Blocked: map[string]time.Time{}}
}

func (p *pacer) buckets(method string, background bool) (buckets []bucket) {
	if p.tiers {
		overall := max(120, 2*p.callsPerMinute)
		buckets = []bucket{{method, tier(method), tier(method)}, {"overall", overall, overall}}
	}
	if background {
		buckets = append(buckets, bucket{"background", p.callsPerMinute, p.callsPerMinute})
		for i := range buckets {
			buckets[i].burst /= 2
		}
	}
	return buckets
}

// take spends a call, or says how long to wait before asking again.
func (p *pacer) take(method string, background bool) (wait time.Duration, err error) {
	err = p.update(func(shared *ledger, now time.Time) { wait = shared.take(method, p.buckets(method, background), now) })
	return wait, err
}

// block tells every process about a Retry-After.
func (p *pacer) block(method string, length time.Duration) error {
	return p.update(func(shared *ledger, now time.Time) {
		shared.Blocked[method] = now.Add(max(length, shared.Blocked[method].Sub(now)))
	})
}

func (p *pacer) update(change func(*ledger, time.Time)) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.path == "" {
		change(&p.private, time.Now())
		return nil
	}
	if err := p.updateFile(change); err != nil {
		return fault.From(err)
	}
	return nil
}

// updateFile writes in place and does not sync: it runs before every call, and
// a ledger that a crash has torn is only forgotten.
func (p *pacer) updateFile(change func(*ledger, time.Time)) error {
	if err := os.MkdirAll(filepath.Dir(p.path), config.DirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(p.path, os.O_RDWR|os.O_CREATE, config.FileMode)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	content, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	shared, now := newLedger(), time.Now()
	err = json.Unmarshal(content, &shared)
	if shared.Version > ledgerVersion {
		return fault.New(fault.Invalid, "%s was written by a newer slackhand", p.path).Then("update slackhand")
	}
	if err != nil || shared.Full == nil || shared.Blocked == nil {
		shared = newLedger()
	}
	shared.prune(now)
	change(&shared, now)
	if content, err = json.Marshal(shared); err != nil {
		return err
	}
	if _, err := file.WriteAt(content, 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(content)))
}
