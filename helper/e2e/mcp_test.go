package e2e

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/tidwall/gjson"
	"github.com/tiktoken-go/tokenizer"

	"slackhand/helper/internal/slacksim"
)

func tokens(t *testing.T, text string) int {
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	if err != nil {
		t.Fatal(err)
	}
	count, err := codec.Count(text)
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func smallSlack(t *testing.T) (sim *slacksim.Workspace, me, ops string) {
	sim = slacksim.Start(t)
	me = sim.AddPerson("max")
	ops = sim.AddChannel("operations", me)
	sim.Post(ops, me, "MTU is 1400")
	return sim, me, ops
}

func TestServerFollowsLoginsAndSettingsWithoutARestart(t *testing.T) {
	sim, me, _ := smallSlack(t)
	u := newUser(t, sim)
	a := u.agent()
	listed := func() string { return gjson.Get(a.tools(), "#.name").Raw }
	if regexp.MustCompile("post_message|confirm_write|forum_").MatchString(listed()) {
		t.Errorf("without a login, lists %s", listed())
	}
	a.fail("search_messages", arguments{"query": "mtu"}, "auth_failed", "login")

	session := sim.Session(me)
	u.paste(session)
	a.call("read_messages", arguments{"target": "#operations"}, "max: MTU is 1400")
	wantIn(t, listed(), "post_message")
	wantIn(t, strings.Join(a.Transcript, ""), "notifications/tools/list_changed")

	sim.Revoke(session.Token, "token_revoked")
	a.call("read_messages", arguments{"target": "#operations"}, "· archive", "MTU is 1400", "slackhand login")
	u.paste(sim.Session(me))
	a.call("read_messages", arguments{"target": "#operations"}, "· live")

	u.run("config", "set", "enabled_tools", "status,lookup")
	if listed() != `["lookup","status"]` {
		t.Errorf("with enabled_tools, lists %s", listed())
	}
	if err := os.WriteFile(filepath.Join(u.home, "config.toml"), []byte("exlude = []"), 0o600); err != nil {
		t.Fatal(err)
	}
	a.fail("read_messages", arguments{"target": "#operations"}, "invalid", "nearest is exclude")
}

func TestHandshakeNeedsNoSlack(t *testing.T) {
	sim, me, _ := smallSlack(t)
	u, _ := signedIn(t, sim, me)
	u.run("config", "reset", "archive.auto_sync")
	sim.Inject(slacksim.Fault{Kind: slacksim.Hang})
	a := u.agent()
	wantIn(t, a.tools(), "read_messages")
	a.call("status", nil, "acme")
}

func TestToolsTakeArgumentsAsModelsSendThem(t *testing.T) {
	sim, me, _ := smallSlack(t)
	sim.Post(sim.AddChannel("news", me), me, "extra")
	u, _ := signedIn(t, sim, me)
	a := u.agent()
	a.call("read_messages", arguments{"target": "operations", "limit": "20", "since": 1792500000.5, "wait_for_previous": true, "cursor": nil}, "MTU")
	a.call("read_messages", arguments{"target": []string{"operations", "#news"}}, "MTU", "extra")
	a.call("read_messages", arguments{"target": "operations, #news"}, "MTU", "extra")
	a.fail("read_messages", arguments{"channel": "operations"}, "invalid", "target")
	a.fail("read_messages", nil, "invalid", `"target" is missing`)
	a.fail("read_messages", arguments{"target": "operations", "limit": "many"}, "invalid", "limit")
}

func TestCatalogueIsWithinItsTokenBudget(t *testing.T) {
	sim, me, _ := smallSlack(t)
	u, _ := signedIn(t, sim, me)
	catalogue := u.agent().tools()
	count, size := gjson.Get(catalogue, "#").Int(), tokens(t, catalogue)
	t.Logf("%d tools in %d tokens", count, size)
	if count != 25 || size > 4000 {
		t.Error("want 25 tools in 4000 tokens")
	}
}

func TestAMessageCostsFewTokensBeyondItsText(t *testing.T) {
	sim, me, ops := smallSlack(t)
	u, _ := signedIn(t, sim, me)
	const count, text = 100, "The deploy is done"
	for i := range count {
		sim.PostAt(sim.Now().Add(time.Duration(i-count)*1234567*time.Millisecond), ops, me, text)
	}
	page := u.agent().call("read_messages", arguments{"target": "operations", "limit": count + 1})
	each := float64(tokens(t, page))/float64(strings.Count(page, " max: ")) - float64(tokens(t, text))
	t.Logf("%.1f tokens a message, the heading included", each)
	if each > 16 {
		t.Error("want at most 16")
	}
}

func TestLongThreadComesInPagesThatAgentsShowWhole(t *testing.T) {
	sim, me, ops := smallSlack(t)
	u, _ := signedIn(t, sim, me)
	root := sim.Post(ops, me, strings.Repeat("長", 30_000))
	for i := range 200 {
		sim.Reply(ops, root, me, fmt.Sprint("reply ", i))
	}
	a, given, all := u.agent(), arguments{"target": sim.Permalink(ops, root), "limit": 1000}, ""
	for more := true; more; {
		page := a.call("read_messages", given)
		if all += page; len(page) > 10_000 {
			t.Errorf("a page of %d bytes", len(page))
		}
		_, given["cursor"], more = strings.Cut(page, "more: repeat with cursor ")
	}
	if strings.Count(all, "長") != 30_000 || strings.Count(all, ": reply ") != 200 {
		t.Errorf("%d characters and %d replies", strings.Count(all, "長"), strings.Count(all, ": reply "))
	}
}

func TestHTTPWantsTheTokenAndALocalOrigin(t *testing.T) {
	sim, me, _ := smallSlack(t)
	u, _ := signedIn(t, sim, me)
	server := u.command("serve", "--http", "127.0.0.1:0", "--json")
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	ready, _ := bufio.NewReader(out).ReadString('\n')
	secret, err := os.ReadFile(gjson.Get(ready, "token_file").Str)
	if err != nil {
		t.Fatal(err)
	}
	bearer, session := "Bearer "+strings.TrimSpace(string(secret)), ""
	post := func(authorization, origin, body string) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, gjson.Get(ready, "url").Str, strings.NewReader(body))
		request.Header = http.Header{"Authorization": {authorization}, "Origin": {origin}, "Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		session = cmp.Or(response.Header.Get("Mcp-Session-Id"), session)
		answer, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(answer)
	}
	for _, c := range []struct {
		authorization, origin string
		status                int
	}{
		{"", "", 401}, {"Bearer wrong", "", 401}, {bearer, "https://example.com", 403}, {bearer, "null", 403}, {bearer, "http://localhost:5173", 200},
	} {
		if status, _ := post(c.authorization, c.origin, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}`); status != c.status {
			t.Errorf("%.12q from %q: status %d", c.authorization, c.origin, status)
		}
	}
	_, answer := post(bearer, "", `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read_messages","arguments":{"target":"operations"}}}`)
	wantIn(t, answer, "MTU is 1400")
}

func TestCredentialsReachNoOutputAndNoFileButTheAccounts(t *testing.T) {
	sim, me, ops := smallSlack(t)
	u, session := signedIn(t, sim, me)
	sim.Post(ops, me, "oops: "+session.Token+" with "+session.EncodedCookie)
	a := u.agent()
	var seen strings.Builder
	for _, trouble := range []slacksim.Fault{{Kind: slacksim.Latency}, {Kind: slacksim.Drop, Times: 3}, {Kind: slacksim.SlackError, Code: "invalid_auth"}} {
		for _, line := range []string{"read operations", "search oops", "sync", "unread", "status", "workspaces", "doctor", "doctor --live", "config get", "audit"} {
			sim.ClearFaults()
			sim.Inject(trouble)
			out, _ := u.command(strings.Fields(line + map[bool]string{true: " --json"}[trouble.Times == 0])...).CombinedOutput()
			seen.Write(out)
		}
		_, _ = a.Call("read_messages", arguments{"target": "operations"})
		_, _ = a.Call("status", nil)
	}
	seen.WriteString(strings.Join(a.Transcript, ""))
	err := filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == u.home {
			return err
		}
		if info, err := entry.Info(); err == nil && entry.Type() != fs.ModeSymlink && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		if content, err := os.ReadFile(path); err == nil && entry.Name() != "accounts.json" {
			seen.Write(unpacked(content))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	wantIn(t, seen.String(), "oops")
	for _, secret := range []string{session.Token, session.Cookie, session.EncodedCookie} {
		if at := strings.Index(seen.String(), secret); at >= 0 {
			t.Errorf("a credential follows %q", seen.String()[max(at-80, 0):at])
		}
	}
}

// unpacked opens the archive's log, and leaves any other file as it is.
func unpacked(content []byte) []byte {
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	plain, _ := decoder.DecodeAll(content, nil)
	return append(plain, content...)
}
