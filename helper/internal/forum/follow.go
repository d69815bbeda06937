package forum

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum/journal"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/syncer"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

const (
	// lookEvery is how soon a follower notices what other processes have done: a join, a stop, a message.
	lookEvery = time.Second
	// While someone waits, Slack is polled this often without a websocket, and this often beside one.
	waitingPoll, waitingCheck = 5 * time.Second, 30 * time.Second
)

// feed keeps the forum channels of one workspace current.
type feed struct {
	forum    *Forum
	in       *team.Team
	channels string // IDs, with spaces between them
	// background goes at the pace of the archive's sync.
	background bool
}

// follow feeds the joined channels in scope, and calls look at once, after
// each change and every lookEvery, until it returns true or ctx ends. Look is
// given the failure of the last read from Slack, if that failed.
func (f *Forum) follow(ctx context.Context, scope Scope, background bool, look func(rooms []*room, failure error) (done bool)) {
	ctx, cancel := context.WithCancel(ctx)
	var feeders sync.WaitGroup
	defer feeders.Wait()
	defer cancel()
	running, reads := map[feed]context.CancelFunc{}, make(chan error, 1)
	for failure := error(nil); ctx.Err() == nil; {
		rooms, _ := f.joined(ctx, scope) // a join, a login or a corrected setting may yet come
		wanted := f.feedsOf(rooms, background)
		maps.DeleteFunc(running, func(old feed, stop context.CancelFunc) bool {
			if slices.Contains(wanted, old) {
				return false
			}
			stop()
			return true
		})
		for _, fresh := range wanted {
			if running[fresh] == nil {
				ctx, stop := context.WithCancel(ctx)
				running[fresh] = stop
				feeders.Go(func() { fresh.run(ctx, reads) })
			}
		}
		if look(rooms, failure) {
			return
		}
		select {
		case failure = <-reads:
		case <-time.After(lookEvery):
		case <-ctx.Done():
		}
	}
}

// feedsOf gives equal feeds for as long as the logins, the settings and the channels stay the same.
func (f *Forum) feedsOf(rooms []*room, background bool) (feeds []feed) {
	for _, r := range rooms {
		if r.in.Slack == nil || background && !syncer.Unattended(r.in) {
			continue
		}
		if len(feeds) == 0 || feeds[len(feeds)-1].in != r.in {
			feeds = append(feeds, feed{forum: f, in: r.in, background: background})
		}
		feeds[len(feeds)-1].channels += r.Channel + " "
	}
	return feeds
}

// run reports each read from Slack, and ends with ctx or the login.
func (d feed) run(ctx context.Context, reads chan<- error) {
	ctx, cancel := context.WithCancel(ctx)
	var listener sync.WaitGroup
	defer listener.Wait()
	defer cancel()
	channels, poll, check := strings.Fields(d.channels), waitingPoll, waitingCheck
	gap := make(chan struct{}, 1) // events may have been missed
	if d.background {
		ctx, poll, check = slack.Background(ctx), d.in.Config.Archive.Interval, d.in.Config.Archive.Interval
		gap <- struct{}{}
	}
	report := func(err error) {
		select {
		case reads <- err:
		case <-ctx.Done():
		}
		if fault.Is(err, fault.AuthFailed) {
			cancel()
		}
	}
	var pushed atomic.Bool
	if d.in.Account.Kind == account.Session && syncer.Unattended(d.in) {
		listener.Go(func() {
			defer pushed.Store(false)
			_ = d.in.Slack.Listen(ctx, func(frame gjson.Result) { // without a socket, polling goes on
				event, ok := syncer.ParseEvent(frame)
				isOurs := ok && slices.Contains(channels, event.Channel)
				if isOurs && d.apply(ctx, event) == nil {
					report(nil)
				} else if isOurs || frame.Get("type").Str == "hello" {
					pushed.Store(true)
					signal(gap)
				}
			})
		})
	}
	for turn := 0; ; turn++ {
		// Beside a websocket, a poll only guards against its silent loss, and one channel at a time will do.
		pause, due := poll, channels
		if pushed.Load() {
			pause, due = check, []string{channels[turn%len(channels)]}
		}
		select {
		case <-ctx.Done():
			return
		case <-gap:
			due = channels
		case <-time.After(pause):
		}
		report(d.refresh(ctx, due))
	}
}

func signal(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}

func (d feed) refresh(ctx context.Context, channels []string) (failure error) {
	for _, channel := range channels {
		r, err := d.forum.room(ctx, d.in, channel)
		if err == nil {
			err = r.refreshInbox(ctx)
		}
		if fault.Is(err, fault.AuthFailed) {
			return err
		} else if err != nil {
			failure = err
		}
	}
	return failure
}

func (d feed) apply(ctx context.Context, event syncer.Event) error {
	r, err := d.forum.room(ctx, d.in, event.Channel)
	if err != nil {
		return err
	}
	known, err := r.journal.Load()
	if err != nil {
		return err
	}
	if event.Record.TS != 0 {
		return r.absorb(ctx, known, []message.Record{event.Record}, d.in.Now())
	}
	var changes journal.Changes
	if event.Deleted != 0 {
		changes.SetDeleted(event.Deleted, true)
	}
	return r.journal.Append(&changes)
}

// await returns when a channel in scope is ready, or at the given time. Its
// error is that of the last read from Slack, if that failed.
func (f *Forum) await(ctx context.Context, scope Scope, until time.Time, ready func(*room, state) bool) (failure error) {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	f.follow(ctx, scope, false, func(rooms []*room, lastRead error) bool {
		failure = lastRead
		return fault.Is(failure, fault.AuthFailed) || anyReady(rooms, ready)
	})
	return failure
}

func anyReady(rooms []*room, ready func(*room, state) bool) bool {
	return slices.ContainsFunc(rooms, func(r *room) bool {
		s, err := r.state()
		return err == nil && ready(r, s)
	})
}

// Notices calls arrived for each task that reaches the inbox from now on, until
// ctx ends. It marks nothing as listed, and calls nobody while no forum is joined.
func (f *Forum) Notices(ctx context.Context, arrived func(Task)) {
	type arrival struct {
		channel string
		ts      message.TS
	}
	started, told := message.At(f.teams.Now()), map[arrival]bool{}
	f.follow(ctx, Scope{}, true, func(rooms []*room, _ error) bool {
		for _, r := range rooms {
			s, err := r.state()
			if err != nil {
				continue
			}
			since := max(started, r.me(s).Since)
			fresh := slices.DeleteFunc(r.items(s, false), func(i item) bool { return i.arrival < since || told[arrival{r.Channel, i.arrival}] })
			tasks, _ := r.describe(ctx, s, fresh) // the next look tries again
			for at, task := range tasks {
				told[arrival{r.Channel, fresh[at].arrival}] = true
				arrived(task)
			}
		}
		return false
	})
}
