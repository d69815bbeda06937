package syncer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

// stopAfter runs a sync that is interrupted as the given call arrives.
func (w *world) stopAfter(calls int, options Options) Result {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	w.ResetCalls()
	w.OnCall(func(slacksim.Call) {
		if w.Count() > calls {
			cancel()
		}
	})
	defer w.OnCall(nil)
	result, err := Sync(ctx, w.home.Default(), options)
	if err != nil {
		w.t.Fatal(err)
	}
	return result
}

func TestShortSyncsAddUpAndClaimNothingEarly(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind, slacksim.TinyPages)
		finish := func(options Options) {
			for round := 0; w.stopAfter(8, options).Left > 0; round++ {
				if options.Full = false; round > 40 {
					t.Fatal("the syncs make no headway")
				}
				w.wantTrueCoverage(w.ops)
			}
			w.wantEqual()
		}
		_, replies := w.threads(w.ops, 30, 18)
		finish(Options{})
		w.Advance(3 * day)
		w.threads(w.ops, 2, 8)
		w.fill(w.ops, 1, 130)
		finish(Options{})
		w.Set(slacksim.QuietEdits, true)
		w.Edit(w.ops, replies[0], "unannounced")
		finish(Options{Full: true})
	})
}

func TestAFullSyncRereadsWhatAnUnfinishedFirstOneHadStored(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Bot)
	_, replies := w.threads(w.ops, 30, 8)
	w.stopAfter(5, Options{})
	w.Edit(w.ops, replies[7], "edited")
	w.syncWith(Options{Full: true})
	w.wantEqual()
}

func TestEveryConversationGetsItsNewestMessagesBeforeAnyGetsAll(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	var newest []message.Key
	for i := range 2 * parallelJobs {
		channel := w.channel(fmt.Sprint("team-", i))
		roots, _ := w.threads(channel, 20-i, 3*firstSteps)
		newest = append(newest, message.Key{Channel: channel, TS: roots[len(roots)-1]})
	}
	w.stopAfter(3+len(newest)*firstSteps, Options{})
	for _, key := range newest {
		if !w.has(key.Channel, key.TS) {
			t.Errorf("%v is missing", key)
		}
	}
	opening := w.Calls("conversations.history")[0].Args["channel"]
	if !slices.ContainsFunc(newest[parallelJobs:], func(key message.Key) bool { return key.Channel == opening }) {
		t.Errorf("it began with %s, which is not among the most active", opening)
	}
}

func TestARateLimitBeyondTheBudgetKeepsWhatWasFetched(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.User, slacksim.TinyPages)
	w.fill(w.ops, 3, 40)
	w.Inject(slacksim.Fault{Kind: slacksim.RateLimit, Method: "conversations.history", After: 1, RetryAfter: time.Hour})
	result := w.syncWith(Options{Budget: time.Minute})
	if result.Added != 15 || result.Left != 1 || !strings.Contains(result.Stopped, "rate limit") || w.status().Backlog != 1 {
		t.Errorf("result = %+v", result)
	}
}

func TestAHangingSlackEndsWithTheBudget(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.sync()
	w.Post(w.ops, w.ana, "news")
	w.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "conversations.history"})
	if result := w.syncWith(Options{Budget: 3 * time.Second}); result.Left != 1 || result.Stopped == "" || len(result.Skipped) > 0 {
		t.Errorf("result = %+v", result)
	}
}

func TestWhatCannotBeReadIsSkippedReportedAndTriedAgain(t *testing.T) {
	forEachLogin(t, func(t *testing.T, kind account.Kind) {
		w := newWorld(t, kind, slacksim.SearchLags)
		shared := w.channel("shared")
		w.post(shared, 1, "out of reach")
		w.threads(w.ops, 5, 2*firstSteps)
		w.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "channel_not_found", Method: "conversations.history", Channel: shared},
			slacksim.Fault{Kind: slacksim.SlackError, Code: "access_denied", Method: "conversations.replies", Times: 1})
		result := w.sync()
		report := fmt.Sprint(result.Skipped)
		if result.Added != 4*firstSteps-1 || result.Left != 0 || !strings.Contains(report, "#shared Slack answered conversations.history with channel_not_found") ||
			!strings.Contains(report, "#ops the thread") || !w.coverage(w.ops).AsOf.IsZero() {
			t.Errorf("result = %+v", result)
		}
		if result := w.sync(); len(result.Skipped) != 1 || w.coverage().AsOf.IsZero() || !w.coverage(shared).AsOf.IsZero() {
			t.Errorf("result = %+v, coverage = %+v", result, w.coverage())
		}
		w.ClearFaults()
		w.sync()
		if w.wantEqual(); len(w.status().Skipped) > 0 {
			t.Errorf("still skipped: %v", w.status().Skipped)
		}
	})
}

func TestAnOutageEndsTheSyncAndShowsInTheStatus(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	for i := range 40 {
		w.post(w.channel(fmt.Sprint("team-", i)), 1, "hello")
	}
	w.Inject(slacksim.Fault{Kind: slacksim.ServerError, Method: "conversations.history"})
	if _, err := Sync(t.Context(), w.home.Default(), Options{}); !fault.Is(err, fault.Unavailable) || w.status().LastError == "" {
		t.Errorf("err = %v, status = %+v", err, w.status())
	}
	w.wantCalls(2 + 3*(failuresInARow+parallelJobs+1))
	w.ClearFaults()
	w.sync()
	if w.wantEqual(); w.status().LastError != "" {
		t.Errorf("the error stays: %s", w.status().LastError)
	}
}

func TestADeletedThreadThatCouldNotBeCheckedIsMarkedLater(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	roots, replies := w.threads(w.ops, 5, 2)
	w.sync()
	w.Delete(w.ops, replies[1])
	w.Delete(w.ops, roots[1])
	w.Inject(slacksim.Fault{Kind: slacksim.ServerError, Method: "conversations.replies"})
	w.sync()
	w.ClearFaults()
	w.sync()
	w.wantEqual()
}
