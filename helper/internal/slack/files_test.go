package slack

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slacksim"
)

const page = "<!DOCTYPE html><title>Sign in</title>"

// upload shares a file that looks like a sign-in page, and returns its address.
func (w world) upload() string {
	ctx, client := w.t.Context(), w.client()
	slot, err := client.Call(ctx, "files.getUploadURLExternal", Args{"filename": "page.html", "length": len(page)})
	check(w.t, err)
	check(w.t, client.Upload(ctx, slot.Get("upload_url").Str, strings.NewReader(page), int64(len(page))))
	_, err = client.Call(ctx, "files.completeUploadExternal", Args{"files": []Args{{"id": slot.Get("file_id").Str}}, "channel_id": w.ops})
	check(w.t, err)
	info, err := client.Call(ctx, "files.info", Args{"file": slot.Get("file_id").Str})
	check(w.t, err)
	return info.Get("file.url_private").Str
}

func TestASignInPageIsNoFile(t *testing.T) {
	w := newWorld(t)
	address := w.upload()
	if got, err := download(t, w.client(), address); got != page {
		t.Errorf("a real HTML file gives %q, %v", got, err)
	}
	other := w.sim.Session(w.ana)
	login := w.stored()
	login.Credentials.Token, login.Credentials.Cookie = other.Token, other.EncodedCookie
	check(t, w.options.Accounts.Put(login))
	w.sim.SignOut(other.Cookie)
	_, err := download(t, w.client(), address)
	if wantFault(t, err, fault.AuthFailed, "`slackhand login`"); w.stored().Problem == "" {
		t.Error("the dead login was not recorded")
	}
}

func TestADownloadRenewsAStaleToken(t *testing.T) {
	w := newWorld(t)
	address := w.upload()
	w.useOAuth(time.Hour)
	w.sim.Advance(2 * time.Hour)
	if got, err := download(t, w.client(), address); got != page {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestADownloadWithoutTheScopeLeavesTheLoginAlone(t *testing.T) {
	w := newWorld(t)
	address := w.upload()
	w.useOAuth(time.Hour)
	login := w.stored()
	login.Credentials.Token = w.sim.UserToken(w.ana, "channels:read").Token
	check(t, w.options.Accounts.Put(login))
	_, err := download(t, w.client(), address)
	wantFault(t, err, fault.AuthFailed, "files:read")
	check(t, w.call())
}

func TestAHostedWriteIsSentOnce(t *testing.T) {
	w := newWorld(t)
	w.useOAuth(time.Hour)
	w.sim.Advance(2 * time.Hour)
	send := func() error {
		_, _, err := w.client().HostedCall(t.Context(), "slack_send_message", []byte(`{"channel_id":"`+w.ops+`","message":"hi"}`))
		return err
	}
	w.sim.Inject(slacksim.Fault{Kind: slacksim.ServerError, Method: "mcp/initialize", Times: 1})
	if err := send(); err == nil || Unknown(err) {
		t.Errorf("a failed handshake gives %v, unknown %t", err, Unknown(err))
	}
	check(t, send())
	w.sim.Inject(slacksim.Fault{Kind: slacksim.DropAfter, Method: "mcp/slack_send_message"})
	if err := send(); !Unknown(err) || len(w.sim.Texts(w.ops)) != 2 {
		t.Errorf("got %v and %q", err, w.sim.Texts(w.ops))
	}
}

func TestADownloadMasksSecretsWhereverTheyLie(t *testing.T) {
	var content strings.Builder
	for i := range 20_000 {
		content.WriteString("xoxc-secret" + strings.Repeat("\x00", 1+i%7) + "xoxd-secret xoxd-other ")
	}
	h := scripted(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content.String()) })
	got, err := download(t, h.client(), "https://files.slack.com/a")
	check(t, err)
	if got != strings.NewReplacer("xoxc-secret", "***********", "xoxd-secret", "***********").Replace(content.String()) {
		t.Errorf("got %d of %d bytes, with %d secrets", len(got), content.Len(), strings.Count(got, "secret"))
	}
}
