package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestArguments(t *testing.T) {
	got, err := Args{
		"a": "x&y=z", "b": 3, "c": false, "d": message.TS(1_000_001), "e": []string{"p"}, "f": json.RawMessage(`{"k":1}`), "g": account.Bot,
		"empty": "", "none": nil, "noTS": message.TS(0), "noList": []string(nil),
	}.encode()
	if want := "a=x%26y%3Dz&b=3&c=false&d=1.000001&e=%5B%22p%22%5D&f=%7B%22k%22%3A1%7D&g=bot"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for _, c := range []struct {
		body             string
		code             fault.Code
		name, words      string
		refused, unknown bool
	}{
		{body: `{"ok":false,"error":"channel_not_found"}`, code: fault.NotFound, name: "channel_not_found", words: "cannot see it"},
		{body: `{"ok":false,"error":{"code":"no_text","message":"Say something"}}`, code: fault.Invalid, name: "no_text", words: "Say something"},
		{body: `{"ok":false,"error":{"code":7,"msg":"odd"}}`, code: fault.Invalid, name: "odd", words: "odd"},
		{body: `{"ok":false,"error":"invalid_blocks","errors":[{"pointer":"/0"},"too long"]}`, code: fault.Invalid, name: "invalid_blocks", words: "too long"},
		{body: `{"ok":false,"error":"missing_scope","needed":"chat:write"}`, code: fault.Invalid, name: "missing_scope", words: "scope chat:write", refused: true},
		{body: `{"ok":false,"error":"team_is_restricted"}`, code: fault.Invalid, name: "team_is_restricted", refused: true},
		{body: `{"ok":false,"error":"user_disabled"}`, code: fault.NotFound, name: "user_disabled", words: "deactivated"},
		{body: `{"ok":false,"error":"team_added_to_org"}`, code: fault.Unavailable, name: "team_added_to_org", words: "being moved"},
		{body: `{"ok":false,"error":"fatal_error"}`, code: fault.Unavailable, name: "fatal_error", unknown: true},
		{body: `{"ok":false,"error":"bad","detail":"token xoxc-secret\u001b[2J"}`, code: fault.Invalid, name: "bad", words: "token [secret]"},
		{body: `<html>Hotel Wi-Fi`, code: fault.Unavailable, words: "not one of Slack's", unknown: true},
		{body: `{"ok":true,"ts":"1`, code: fault.Unavailable, words: "not one of Slack's", unknown: true},
	} {
		client := scripted(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.body) }).client()
		_, err := client.Call(t.Context(), "chat.postMessage", nil)
		wantFault(t, err, c.code, c.words)
		if Code(err) != c.name || Refused(err) != c.refused || Unknown(err) != c.unknown {
			t.Errorf("%s: Code %q, Refused %t, Unknown %t", c.body, Code(err), Refused(err), Unknown(err))
		}
	}
}

func TestAnEndlessAnswerIsCutOff(t *testing.T) {
	client := scripted(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	}).client()
	_, err := client.Call(t.Context(), "auth.test", nil)
	wantFault(t, err, fault.Unavailable, "larger than 64 MiB")
}

func TestReadsAreRetriedAndWritesAreNot(t *testing.T) {
	for _, kind := range []slacksim.FaultKind{slacksim.DropAfter, slacksim.ServerErrorAfter} {
		w := newWorld(t)
		client := w.client()
		w.sim.Inject(slacksim.Fault{Kind: kind, Method: "conversations.info", Times: 1}, slacksim.Fault{Kind: kind, Method: "chat.postMessage"})
		_, err := client.Call(t.Context(), "conversations.info", Args{"channel": w.ops})
		check(t, err)
		_, err = client.Call(t.Context(), "chat.postMessage", Args{"channel": w.ops, "text": "once"})
		if texts := w.sim.Texts(w.ops); !Unknown(err) || len(texts) != 1 {
			t.Errorf("%s: got %v and %q", kind, err, texts)
		}
	}
}

func TestRetriesEnd(t *testing.T) {
	w := newWorld(t)
	w.sim.Inject(slacksim.Fault{Kind: slacksim.ServerError})
	_, err := w.client().Call(t.Context(), "auth.test", nil)
	wantFault(t, err, fault.Unavailable, "HTTP 503")
	wantCalls(t, w.sim, "auth.test", 3)
}

func TestAWriteThatFoundNoServerIsKnownNotToHaveHappened(t *testing.T) {
	w := newWorld(t)
	w.sim.Close()
	_, err := w.client().Call(t.Context(), "chat.postMessage", Args{"channel": w.ops, "text": "x"})
	if wantFault(t, err, fault.Unavailable, "cannot reach Slack"); Unknown(err) {
		t.Error("it counts as unknown")
	}
}

func TestWaitUntilEndsTheCallAndNotTheContext(t *testing.T) {
	w := newWorld(t)
	w.sim.Inject(slacksim.Fault{Kind: slacksim.Hang, Method: "auth.test"})
	ctx := WaitUntil(WaitUntil(t.Context(), time.Now().Add(100*time.Millisecond)), time.Now().Add(time.Hour))
	for _, method := range []string{"auth.test", "client.counts"} {
		_, err := w.client().Call(ctx, method, nil)
		wantFault(t, err, fault.Unavailable, "in time")
	}
	wantCalls(t, w.sim, "client.counts", 0)
	check(t, ctx.Err())
}

func TestRetryAfterIsSharedAndBoundedByTheDeadline(t *testing.T) {
	w := newWorld(t)
	w.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, Method: "client.counts", RetryAfter: 10 * time.Minute})
	for range 2 {
		_, err := w.client().Call(t.Context(), "client.counts", nil)
		if wantFault(t, err, fault.RateLimited, "try again in"); fault.From(err).RetryAfter < 9*time.Minute {
			t.Errorf("RetryAfter is %s", fault.From(err).RetryAfter)
		}
	}
	wantCalls(t, w.sim, "client.counts", 1)
	_, err := w.client().Call(t.Context(), "auth.test", nil)
	check(t, err)
}

func TestAShortRateLimitIsWaitedOut(t *testing.T) {
	w := newWorld(t)
	w.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: time.Second, Times: 1})
	_, err := w.client().Call(t.Context(), "chat.postMessage", Args{"channel": w.ops, "text": "once"})
	check(t, err)
	if calls := w.sim.Calls(); len(calls) != 2 || calls[1].At.Sub(calls[0].At) < time.Second || len(w.sim.Texts(w.ops)) != 1 {
		t.Errorf("got %+v", calls)
	}
}

func TestBackgroundBudgetIsSharedAndLeavesTheUserAlone(t *testing.T) {
	w := newWorld(t)
	w.options.Config.Slack.CallsPerMinute = 2 // a burst of one, then one every 30 s
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	_, err := w.client().Call(Background(ctx), "client.counts", nil)
	check(t, err)
	_, err = w.client().Call(Background(ctx), "auth.test", nil)
	wantFault(t, err, fault.RateLimited, "")
	for range 5 {
		_, err = w.client().Call(ctx, "client.counts", nil)
		check(t, err)
	}
}

func TestMessagesPagesThroughEveryDialect(t *testing.T) {
	for _, dialect := range [][]slacksim.Switch{nil, {slacksim.ShortPages, slacksim.OldestAloneStartsNewest}, {slacksim.RootOnce, slacksim.RepliesBackward}} {
		w := newWorld(t, dialect...)
		var posts, thread []message.TS
		for i := range 10 {
			posts = append(posts, w.sim.Post(w.ops, w.ana, fmt.Sprint(i)))
		}
		thread = append(thread, posts[0])
		for i := range 7 {
			thread = append(thread, w.sim.Reply(w.ops, posts[0], w.ana, fmt.Sprint(i)))
		}
		all := func(wanted PageRequest) (stamps []message.TS) {
			for wanted.Channel, wanted.Limit = w.ops, 3; ; {
				page, err := w.client().Messages(t.Context(), wanted)
				check(t, err)
				var onPage []message.TS
				for _, record := range page.Records {
					onPage = append(onPage, record.TS)
				}
				if stamps = append(stamps, onPage...); !slices.IsSorted(onPage) {
					t.Errorf("%v: a page is out of order: %v", dialect, onPage)
				}
				if wanted.Cursor = page.Next; page.Next == "" {
					return slices.Compact(slices.Sorted(slices.Values(stamps)))
				}
			}
		}
		if got := all(PageRequest{Range: message.Range{Since: posts[2], Until: posts[8]}}); !slices.Equal(got, posts[2:9]) {
			t.Errorf("%v: the history is %v", dialect, got)
		}
		if got := all(PageRequest{Thread: posts[0]}); !slices.Equal(got, thread) {
			t.Errorf("%v: the thread is %v", dialect, got)
		}
	}
}

func TestEdgeIsForSessions(t *testing.T) {
	w := newWorld(t)
	found, err := w.client().Edge(t.Context(), "users/search", Args{"query": "ana", "count": 25})
	if err != nil || found.Get("results.0.id").Str != w.ana {
		t.Errorf("got %s, %v", found, err)
	}
	check(t, w.options.Accounts.Put(account.Account{Name: "acme", Kind: account.User, Credentials: account.Credentials{Token: w.sim.UserToken(w.ana).Token}}))
	if _, err := w.client().Edge(t.Context(), "users/search", Args{"query": "ana"}); !Refused(err) || w.sim.Count() != 1 {
		t.Errorf("got %v after %d calls", err, w.sim.Count())
	}
}

func TestUserAgent(t *testing.T) {
	w := newWorld(t)
	for _, setting := range []string{"", "mine/1\r\nX: y"} {
		w.options.Config.Slack.UserAgent = setting
		_, err := w.client().Call(t.Context(), "auth.test", nil)
		check(t, err)
	}
	if calls := w.sim.Calls(); !strings.HasPrefix(calls[0].UserAgent, "slackhand/") || calls[1].UserAgent != "mine/1 X: y" {
		t.Errorf("got %+v", calls)
	}
}
