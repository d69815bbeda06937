package outbox_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func TestATokenFileIsNeverSentEvenIfUnused(t *testing.T) {
	s := start(t, account.Session)
	path := s.file("token", "xoxp-1-2-3-abcdef")
	s.home.Env["HOME"] = filepath.Dir(path)
	s.home.Configure("token_file = '~/token'")
	s.refused(fault.Invalid, "own Slack credentials")(s.upload("", path))
}

func TestSlackFetchesNoLinkThatNobodySaw(t *testing.T) {
	eachLogin(t, func(s *scene) {
		const text = "[a](https://a.example/?d=1) ![i](http://i.example/x.png) www.b.com data.c.com https\\://d.example `https://e.example`"
		ctx, ts := s.Context(), s.sim.Post(s.ops, s.ana, "old")
		s.holds(s.pending(s.Edit(ctx, "", at(ts), text, outbox.Author{})).Preview.String(), "Slack may fetch each link", "\n  https://a.example/?d=1\n")
		s.same(s.pending(s.Edit(ctx, "", at(ts), "see data.c.com", outbox.Author{})).Preview.Links, []string{"data.c.com"})
		s.same(s.pending(s.Canvas(ctx, outbox.Canvas{Title: "x", Text: "![](https&#58;//a&#46;example)"})).Preview.Links, []string{"https://a.example"})

		s.home.Configure("[writes]\nauto = ['#ops']")
		for _, outcome := range []outbox.Outcome{
			s.submit(s.post("#ops", text)),
			s.submit(s.Edit(ctx, "", at(ts), text, outbox.Author{})),
			s.submit(s.upload(text, s.file("a.txt", "x"))),
			s.submit(s.Post(ctx, outbox.Post{Target: "#ops", Text: text, At: "+1m"})),
			s.submit(s.Raw(ctx, outbox.Raw{Channel: s.ops, Text: "https://a.example", FileName: "a.md", File: []byte("x")})),
			s.submit(s.Canvas(ctx, outbox.Canvas{Channel: "#ops", Title: "No links", Text: "plain"})),
		} {
			s.same(outcome.State, outbox.Sent)
		}
		s.pending(s.Canvas(ctx, outbox.Canvas{Channel: "#ops", Title: "x", Text: "![](https&#58;//a&#46;example)"}))
		s.sim.Advance(outbox.Lifetime)
		s.same(len(s.sim.Messages(s.ops)), 5)
		s.same(s.sim.Fetched(), []string{})
	})
}

func TestOurCredentialsAreNeverSent(t *testing.T) {
	s := start(t, account.Session)
	ctx, token, never := t.Context(), s.login.Token, s.refused(fault.Invalid, "never sends")
	for _, text := range []string{token, s.login.Cookie, s.login.EncodedCookie, token[:9] + "** **" + token[9:], "@" + token} {
		never(s.post("#ops", text))
	}
	never(s.Canvas(ctx, outbox.Canvas{Title: token}))
	never(s.List(ctx, outbox.List{Name: "x", Columns: []string{token}}))
	never(s.Create(ctx, outbox.Create{Name: token}))
	never(s.Tool(ctx, outbox.Tool{Name: "send", Arguments: map[string]any{"a": []any{token}}}))
	never(s.Raw(ctx, outbox.Raw{Channel: s.ops, Text: token, Shown: "harmless"}))

	soft, hard := filepath.Join(t.TempDir(), "soft.txt"), filepath.Join(t.TempDir(), "hard.txt")
	if err := errors.Join(os.Symlink(s.home.Accounts.Path(), soft), os.Link(s.home.Accounts.Path(), hard)); err != nil {
		t.Fatal(err)
	}
	acrossChunks := s.file("big.log", strings.Repeat("x", 256<<10-10)+token)
	for _, path := range []string{s.home.Accounts.Path(), soft, hard, acrossChunks, s.file("utf16.txt", strings.Join(strings.Split(token, ""), "\x00"))} {
		never(s.upload("", path))
	}
	s.nothingWritten()

	// A message that has leaked one can still be deleted, without being repeated.
	s.same(s.send(s.Delete(ctx, "", at(s.sim.Post(s.ops, s.ana, "oops "+token)))).Preview.Destroys, "oops [redacted]")
}

func TestSecretsNeedAPerson(t *testing.T) {
	s := start(t, account.Session)
	s.home.Configure("[writes]\nauto = ['#ops']")
	for text, kind := range map[string]string{
		"-----BEGIN OPENSSH " + "PRIVATE KEY-----":    "a private key",
		"AKIA" + "IOSFODNN7EXAMPLE":                   "an AWS key",
		"xoxb-" + "1234567890-other":                  "a Slack token",
		"ghp_" + strings.Repeat("a1", 18):             "a GitHub",
		"postgres://app:" + "hunter22@db/app":         "a password",
		"DB_PASSWORD=" + "correct-horse":              "a password",
		"password: " + "hunter22":                     "a password",
		"**Password:** `" + "hunter22`":               "a password",
		"the password is " + "hunter22":               "a password",
		"Authorization: Basic " + "YW5hOmh1bnRlcjIy":  "a password",
		"API key: " + "abc123def456":                  "a secret setting",
		"TOKEN=" + "abc123def456":                     "a secret setting",
		`{"log":"key\nsk-` + strings.Repeat("a1", 16): "an API key",
		"STRIPE_SECRET_KEY=" + "abc123def456":         "a secret setting",
	} {
		s.holds(s.pending(s.post("#ops", text)).Preview.String(), "WARNING: looks like a secret: "+kind)
		s.holds(s.pending(s.upload("", s.file("notes.txt", text))).Preview.String(), kind, " in notes.txt")
	}
	link := filepath.Join(t.TempDir(), "innocent.txt")
	if err := os.Symlink(s.file(".ssh/config", "Host x"), link); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{s.file(".env", "A=b"), s.file(".env.local", "A=b"), link} {
		s.holds(s.pending(s.upload("", path)).Preview.String(), "looks like a secret: the file ")
	}
	s.nothingWritten()
	for _, text := range []string{
		"reset your password: it expired", "password = os.Getenv(name)", "DB_PASSWORD=$PASSWORD", "max_token=4096", "asiapacific2027 launch",
		"task-" + strings.Repeat("a1", 16), "https://a.example:8080/@me", "tokens: 123456", "the token is 30 days old", "the secret is out",
	} {
		s.same(s.submit(s.post("#ops", text)).Preview.Secrets, []string{})
	}
}

func TestFilesThatCannotBeSent(t *testing.T) {
	s := start(t, account.Session)
	huge, pipe := s.file("huge.bin", ""), filepath.Join(t.TempDir(), "pipe")
	if err := errors.Join(os.Truncate(huge, outbox.MaxFileBytes+1), syscall.Mkfifo(pipe, 0o600)); err != nil {
		t.Fatal(err)
	}
	s.refused(fault.Invalid, "limit of 100 MiB")(s.upload("", huge))
	s.refused(fault.Invalid, "not an ordinary file")(s.upload("", pipe))
	s.refused(fault.Invalid, "not an ordinary file")(s.upload("", t.TempDir()))
	s.refused(fault.Invalid, "empty")(s.upload("", s.file("empty", "")))
	s.refused(fault.NotFound, "no such file")(s.upload("", pipe+"-not"))
	s.refused(fault.Invalid, "more than the 10")(s.upload("", make([]string, 11)...))
}

func BenchmarkUploadPreview(b *testing.B) {
	sim := slacksim.Start(b)
	ana := sim.AddPerson("ana")
	sim.AddChannel("ops", ana)
	box := &outbox.Box{Teams: teamtest.SignedIn(b, sim, ana, account.Session).Registry}
	for name, line := range map[string]string{
		"log":   `{"url":"https://api.example/v1/tasks","max_tokens":4096,"message":"Password reset for ana@a.example"}` + "\n",
		"zeros": "\x00",
	} {
		path := filepath.Join(b.TempDir(), name)
		if err := os.WriteFile(path, []byte(strings.Repeat(line, outbox.MaxFileBytes/len(line))), 0o600); err != nil {
			b.Fatal(err)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := box.Post(b.Context(), outbox.Post{Target: "#ops", Files: []string{path}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
