package syncer

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func long() bool { return os.Getenv("SLACKHAND_LONG") != "" }

// silencing switches let changes pass without a trace, which only a full sync finds.
var silencing = []slacksim.Switch{
	slacksim.QuietReplies, slacksim.QuietEdits, slacksim.QuietDeletes, slacksim.CountsWithoutMarkers,
	slacksim.CountsOfSibling, slacksim.RefuseCounts, slacksim.RefuseClientMethods,
}

// The short run takes the switches that bear on reading, each with one kind of login in turn beside the session.
func TestTheArchiveEndsEqualToSlack(t *testing.T) {
	t.Parallel()
	switches, seeds := slacksim.Switches(), 3
	if !long() {
		switches, seeds = switches[:slices.Index(switches, slacksim.RefuseClientMethods)+1], 1
	}
	for i, name := range append(switches, "") {
		for k, kind := range logins {
			if !long() && name != "" && kind != account.Session && (i%2 != k%2 || slices.Contains(silencing, name)) {
				continue
			}
			for seed := range seeds {
				t.Run(fmt.Sprint(name, "/", kind, "/", seed), func(t *testing.T) {
					t.Parallel()
					checkEquality(newWorld(t, kind, name), uint64(1000*seed+10*i+k), kind, name)
				})
			}
		}
	}
}

// The background makes do with looks. They may miss an edit, but no message and no deletion.
func TestLooksFindEveryNewAndDeletedMessage(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind)
		c, background := newChaos(w, uint64(len(kind))), Options{background: true}
		w.sync()
		for range 8 {
			c.change(8)
			w.Advance(longestPoll)
			c.syncBadly(background)
			w.Advance(longestPoll)
			w.syncWith(background)
			live := 0
			for _, channel := range c.channels {
				shown := w.visible(channel)
				for _, record := range w.Messages(channel) {
					if shown[record.TS] == (record.Subtype == message.Tombstone) {
						t.Fatalf("the archive is wrong about %s", record.Raw)
					} else if record.Subtype != message.Tombstone {
						live++
					}
				}
			}
			if stored := w.status().Messages; stored != live {
				t.Fatalf("%d messages are stored, and Slack has %d", stored, live)
			}
		}
	})
}

func checkEquality(w *world, seed uint64, kind account.Kind, name slacksim.Switch) {
	c := newChaos(w, seed)
	// Without search, nothing leads to a thread whose root vanished before it was seen.
	c.keepRoots = name == slacksim.NoTombstones && kind == account.Bot
	marked := kind == account.Session && !slices.Contains(silencing, name)
	rounds := 3
	if long() {
		rounds = 6
	}
	for round := range rounds {
		c.change(12)
		w.InjectRandom(seed+uint64(round), 0.08, slacksim.Drop, slacksim.DropAfter, slacksim.ServerError)
		if round == 1 {
			w.Inject(slacksim.Fault{Kind: slacksim.RateLimit, After: c.IntN(6), Times: 1, RetryAfter: time.Second})
		}
		c.syncBadly(Options{})
		w.ClearFaults()
		if marked && c.IntN(2) == 0 {
			w.syncUntilUnflagged()
			w.wantEqual()
		}
		w.Advance(time.Duration(c.IntN(600)) * time.Minute)
	}
	if marked {
		w.syncUntilUnflagged()
	} else {
		w.syncWith(Options{Full: true})
	}
	w.wantEqual()
	if covered := w.coverage(); covered.Since != 0 || covered.AsOf.IsZero() {
		w.t.Errorf("coverage = %+v, want all", covered)
	}
	if w.sync(); marked {
		w.wantCalls(1)
	}
}

// syncUntilUnflagged waits out the day in which an edit can hide behind a lone reply.
func (w *world) syncUntilUnflagged() {
	if w.sync(); w.status().Flagged > 0 {
		w.Advance(flaggedSweepEvery + time.Minute)
		w.sync()
	}
}

// chaos does at random what people do in Slack.
type chaos struct {
	*world
	*rand.Rand
	channels  []string
	keepRoots bool
}

func newChaos(w *world, seed uint64) *chaos {
	c := &chaos{world: w, Rand: rand.New(rand.NewPCG(seed, 1)), channels: []string{w.ops, w.AddPrivateChannel("secret", w.me, w.ana), w.AddDM(w.me, w.ana)}}
	for _, channel := range c.channels {
		w.post(channel, 80, "the first message, whose loss could not be told from retention")
		w.fill(channel, 70, 1+c.IntN(20))
		w.threads(channel, 60, c.IntN(4))
	}
	return c
}

// syncBadly syncs while Slack changes, and may be stopped at any call.
func (c *chaos) syncBadly(options Options) {
	ctx, cancel := context.WithCancel(c.t.Context())
	defer cancel()
	var calls atomic.Int64
	changeAt, stopAt, changed := c.Int64N(8)+1, c.Int64N(25)+1, make(chan struct{}, 1)
	meanwhile := &chaos{c.world, rand.New(rand.NewPCG(c.Uint64(), 2)), c.channels, c.keepRoots}
	changed <- struct{}{}
	c.OnCall(func(slacksim.Call) {
		call := calls.Add(1)
		if call == changeAt {
			if _, open := <-changed; open {
				meanwhile.change(3)
				changed <- struct{}{}
			}
		}
		if call == stopAt {
			cancel()
		}
	})
	_, _ = Sync(ctx, c.home.Default(), options) // it may fail; the next has to make up for it
	<-changed
	close(changed) // a call that was given up may still arrive
	c.OnCall(nil)
}

func (c *chaos) change(times int) {
	for range times {
		channel := c.channels[c.IntN(len(c.channels))]
		all := slices.DeleteFunc(c.Messages(channel), func(r message.Record) bool { return r.Subtype == message.Tombstone })
		target := all[c.IntN(len(all))]
		if threaded := slices.DeleteFunc(slices.Clone(all), func(r message.Record) bool { return r.ThreadTS == 0 }); len(threaded) > 0 && c.IntN(2) == 0 {
			target = threaded[c.IntN(len(threaded))]
		}
		text := fmt.Sprint("text ", c.Uint32())
		switch c.IntN(8) {
		case 0:
			c.Post(channel, c.ana, text)
		case 1, 2:
			c.Add(slacksim.Message{Channel: channel, User: c.ana, Text: text, Thread: target.TS, Broadcast: c.IntN(4) == 0})
		case 3:
			c.Edit(channel, target.TS, text)
		case 4:
			c.React(channel, target.TS, c.ana, "eyes")
		case 5:
			c.Unreact(channel, target.TS, c.ana, "eyes")
		default:
			if target.TS != all[0].TS && (!c.keepRoots || target.ReplyCount == 0) {
				c.Delete(channel, target.TS)
			}
		}
	}
}
