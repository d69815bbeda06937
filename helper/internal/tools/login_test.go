package tools

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

// stdioPeer is a client of a server that runs with its background work.
type stdioPeer struct {
	t        *testing.T
	requests *json.Encoder
	answers  *bufio.Scanner
}

func newStdioPeer(t *testing.T, home *teamtest.Home) stdioPeer {
	in, requests, _ := os.Pipe()
	answers, out, _ := os.Pipe()
	ended := make(chan error)
	go func() { ended <- NewServer(home.Registry, Options{}).ServeStdio(t.Context(), in, out, io.Discard) }()
	t.Cleanup(func() {
		_ = requests.Close()
		<-ended
		_, _, _ = in.Close(), out.Close(), answers.Close()
	})
	peer := stdioPeer{t, json.NewEncoder(requests), bufio.NewScanner(answers)}
	peer.ask("initialize", map[string]any{"protocolVersion": "2025-11-25"})
	return peer
}

func (p stdioPeer) ask(method string, params map[string]any) gjson.Result {
	_ = p.requests.Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	for p.answers.Scan() {
		if answer := gjson.Parse(p.answers.Text()); answer.Get("id").Exists() {
			return answer
		}
	}
	p.t.Fatalf("%s got no answer", method)
	return gjson.Result{}
}

func (p stdioPeer) call(tool string, arguments map[string]any, want string) {
	p.t.Helper()
	if got := p.ask("tools/call", map[string]any{"name": tool, "arguments": arguments}); !strings.Contains(got.Raw, want) {
		p.t.Errorf("%s: want %q in %s", tool, want, got.Raw)
	}
}

func (p stdioPeer) lists(tool string) bool {
	return p.ask("tools/list", nil).Get(`result.tools.#(name=="` + tool + `")`).Exists()
}

func TestSecretFilesSignInButCannotConsentToEnterprise(t *testing.T) {
	for enterprise, want := range map[bool]string{false: "Signed in to acme as @ana", true: "login --oauth"} {
		sim := slacksim.StartWith(t, slacksim.Options{Enterprise: enterprise})
		home, session := teamtest.New(t, sim), sim.Session(sim.AddPerson("ana"))
		home.Configure("token_file = 'secrets'")
		if err := os.WriteFile(filepath.Join(filepath.Dir(home.Paths.Config), "secrets"), []byte(session.Token+" "+session.Cookie), 0o600); err != nil {
			t.Fatal(err)
		}
		peer := newStdioPeer(t, home)
		for range 2 {
			peer.call("workspaces", nil, "")
		}
		if peer.lists("post_message") == enterprise || sim.Count("auth.test") != 1 {
			t.Errorf("enterprise %t: the files by themselves gave %v", enterprise, sim.Counts())
		}
		peer.call("login", nil, want)
		if peer.lists("post_message") == enterprise {
			t.Errorf("enterprise %t: post_message is listed %t", enterprise, enterprise)
		}
	}
}

func TestHostedToolsArriveAfterTheHandshakeAndGoWithTheLogin(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	ops := sim.AddChannel("ops", ana)
	sim.Post(ops, ana, "MTU is 1400")
	sim.AddHostedTool(slacksim.HostedTool{Name: "read_messages", ReadOnly: new(true), Result: "theirs"})
	home := teamtest.SignedIn(t, sim, ana, account.User)
	const on = "[hosted]\nenabled = true\n"
	home.Configure(on + "[writes]\nauto = ['ops']")
	peer := newStdioPeer(t, home)
	if sim.Count() > 0 {
		t.Errorf("before the handshake ended: %v", sim.Counts())
	}
	for deadline := time.Now().Add(time.Minute); !peer.lists("slack_read_channel") && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}

	peer.call("slack_read_channel", map[string]any{"channel_id": ops}, "MTU is 1400")
	peer.call("slack_read_channel", map[string]any{"channel_id": "C0MISSING"}, `"isError":true`)
	peer.call("read_messages", map[string]any{"target": "ops"}, "ana: MTU is 1400")
	peer.call("slack_send_message", map[string]any{"channel_id": ops, "message": "hi"}, "slackhand approve")
	peer.call("slack_create_canvas", map[string]any{"title": "plan"}, "slackhand approve")
	if writes := sim.Writes(); len(writes) > 0 {
		t.Errorf("without approval: %v", writes)
	}

	home.Configure(on + "[writes]\nmode = 'off'")
	if peer.lists("slack_send_message") || !peer.lists("slack_read_channel") {
		t.Error("with writes off, the wrong tools are listed")
	}
	if err := home.Accounts.Put(account.Account{Name: "acme", Kind: account.Local}); err != nil || peer.lists("slack_read_channel") {
		t.Errorf("they outlive the login: %v", err)
	}
}
