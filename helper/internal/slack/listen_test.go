package slack

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slacksim"
)

func (w world) listen(ctx context.Context) (await func(kind string) gjson.Result, ended <-chan error) {
	events, done := make(chan gjson.Result, 100), make(chan error, 1)
	client := w.client()
	go func() { done <- client.Listen(ctx, func(event gjson.Result) { events <- event }) }()
	return func(kind string) gjson.Result {
		for {
			select {
			case event := <-events:
				if event.Get("type").Str == kind {
					return event
				}
			case <-time.After(time.Minute):
				w.t.Fatalf("no %s arrived", kind)
			}
		}
	}, done
}

func TestListenReconnects(t *testing.T) {
	for _, dialect := range [][]slacksim.Switch{nil, {slacksim.RefuseClientMethods}} {
		w := newWorld(t, dialect...)
		ctx, cancel := context.WithCancel(t.Context())
		await, ended := w.listen(ctx)
		await("hello")
		w.sim.DropSockets()
		await("hello")
		w.sim.SendFrame(`{"type":"goodbye"}`)
		await("hello")
		w.sim.Post(w.ops, w.ana, "still there")
		if event := await("message"); event.Get("text").Str != "still there" {
			t.Errorf("got %s", event)
		}
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("it ended with %v", err)
		}
	}
}

func TestListenGivesUpASilentSocket(t *testing.T) {
	if os.Getenv("SLACKHAND_LONG") == "" {
		t.Skip("it waits ten seconds for a hello; set SLACKHAND_LONG=1")
	}
	w := newWorld(t, slacksim.SilentWebsocket)
	w.sim.OnCall(func(call slacksim.Call) {
		if call.Method == "client.getWebSocketURL" && w.sim.Count("websocket") > 0 {
			w.sim.Set(slacksim.SilentWebsocket, false)
		}
	})
	await, _ := w.listen(t.Context())
	await("hello")
	wantCalls(t, w.sim, "websocket", 2)
}

func TestTheLoginsOwnSecretsNeverComeBack(t *testing.T) {
	w := newWorld(t)
	await, _ := w.listen(t.Context())
	await("hello")
	own := w.stored().Credentials
	raw, _ := url.PathUnescape(own.Cookie)
	w.sim.Post(w.ops, w.ana, strings.Join([]string{own.Token, "d=" + own.Cookie + ";", raw, strings.TrimRight(raw, "="), url.QueryEscape(own.Cookie), "xoxd-a/b"}, " "))
	page, err := w.client().Messages(t.Context(), PageRequest{Channel: w.ops})
	check(t, err)
	for _, got := range []gjson.Result{await("message"), gjson.Parse(page.Records[0].Raw)} {
		if got.Get("text").Str != "[redacted] d=[redacted]; [redacted] [redacted] [redacted] xoxd-a/b" {
			t.Errorf("got %s", got)
		}
	}
}

func TestListenEndsWithTheLogin(t *testing.T) {
	w := newWorld(t)
	await, ended := w.listen(t.Context())
	await("hello")
	w.sim.Revoke(w.stored().Credentials.Token, "token_revoked")
	w.sim.DropSockets()
	wantFault(t, <-ended, fault.AuthFailed, "token_revoked")
}

func TestListenSaysWhenThereIsNoSocket(t *testing.T) {
	restricted, oauth := newWorld(t, slacksim.RefuseClientMethods, slacksim.RefuseRTM), newWorld(t)
	oauth.useOAuth(time.Hour)
	for _, w := range []world{restricted, oauth} {
		if _, ended := w.listen(t.Context()); !Refused(<-ended) {
			t.Error("it is not a refusal")
		}
	}
	wantCalls(t, oauth.sim, "*", 0)
}
