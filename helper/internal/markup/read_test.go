package markup

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

type knownNames map[string]string

func (n knownNames) Person(id string) string       { return n[id] }
func (n knownNames) Conversation(id string) string { return n[id] }
func (n knownNames) Group(id string) string        { return n[id] }

var names = knownNames{"U1": "ana", "W2": "bob", "C1": "ops", "S1": "oncall"}

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{"<@U1> <@W2|old> <@U9|gone> <@U8> <#C1|> <#C9|was> <!subteam^S1> <!subteam^S9|@x> <!here|here>", "@ana @bob @gone @U8 #ops #was @oncall @x @here"},
		{"<https://a.example/?x=1&amp;y=2> <https://a.example|docs> <http://a.example|a.example> <mailto:a@b.example|a@b.example>", "https://a.example/?x=1&y=2 [docs](https://a.example) a.example a@b.example"},
		{"<https://evil.example/bank.example|bank.example>", "[bank.example](https://evil.example/bank.example)"},
		{"*bold* _it_ ~gone~ *<@U1> too*", "**bold** _it_ ~~gone~~ **@ana too**"},
		{"2*3*4, a * b * c, **as typed**, src/*.go and lib/*, ~/a ~/b", "2*3*4, a * b * c, **as typed**, src/*.go and lib/*, ~/a ~/b"},
		{"`*p* &lt;T&gt; <http://a.example|a.example>`", "`*p* <T> a.example`"},
		{"run ```a *b* &amp;&amp; c``` then", "run \n```\na *b* && c\n```\n then"},
		{"&gt; Vec&lt;T&gt; -&gt; x &amp;amp; “€５” 設定 👩‍💻", "> Vec<T> -> x &amp; “€５” 設定 👩‍💻"},
		{"Vec<T> <std::io> a < b", "Vec<T> <std::io> a < b"},
		{"<!date^0^{date}|long ago> <!date^86400^{date}>", "long ago 1970-01-02 00:00 UTC"},
	} {
		if got := Text(c[0], names); got != c[1] {
			t.Errorf("Text(%q)\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func rich(elements string) string {
	return `{"text":"fallback","blocks":[{"type":"rich_text","elements":[` + elements + `]}]}`
}

func section(leaves string) string { return `{"type":"rich_text_section","elements":[` + leaves + `]}` }

func words(text string) string { return section(`{"type":"text","text":"` + text + `"}`) }

var messages = map[string][2]string{
	"styles": {
		rich(section(`{"type":"text","text":"a ","style":{"bold":true}},{"type":"text","text":"b ","style":{"bold":true,"italic":true}},
			{"type":"text","text":"<c>","style":{"code":true}},{"type":"text","text":" 日"},{"type":"text","text":"本","style":{"italic":true}}`)),
		"**a _b_** `<c>` 日*本*",
	},
	"leaves": {
		rich(section(`{"type":"user","user_id":"U1"},{"type":"channel","channel_id":"C1"},{"type":"usergroup","usergroup_id":"S1"},
			{"type":"broadcast","range":"here"},{"type":"emoji","name":"+1","skin_tone":2},{"type":"color","value":"#fff"},
			{"type":"message_mention","url":"https://a.example"},{"type":"canvas","file_id":"F1"}`)),
		"@ana#ops@oncall@here:+1::skin-tone-2:#fffhttps://a.example[canvas: F1]",
	},
	"lists": {
		rich(words(`plan\n`) + `,{"type":"rich_text_list","style":"ordered","elements":[` + words("one") + `]},
			{"type":"rich_text_list","style":"bullet","indent":1,"elements":[` + words("inner") + `]},
			{"type":"rich_text_list","style":"ordered","offset":1,"elements":[` + words("two") + `]},` + words("end")),
		"plan\n1. one\n   - inner\n2. two\n\nend",
	},
	"quote and code": {
		rich(`{"type":"rich_text_quote","elements":[{"type":"text","text":"a\nb"}]},
			{"type":"rich_text_preformatted","elements":[{"type":"text","text":"` + "```" + ` "},{"type":"link","url":"https://a.example"}]}`),
		"> a\n> b\n````\n``` https://a.example\n````",
	},
	"block kit": {
		`{"blocks":[{"type":"header","text":{"type":"plain_text","text":"Deploy"}},{"type":"divider"},
			{"type":"section","text":{"type":"mrkdwn","text":"*failed*"},"fields":[{"type":"mrkdwn","text":"by <@U1>"}],
			 "accessory":{"type":"button","text":{"type":"plain_text","text":"Logs"},"url":"https://a.example"}},
			{"type":"context","elements":[{"type":"image","alt_text":"icon"},{"type":"mrkdwn","text":"v2"}]},
			{"type":"actions","elements":[{"type":"static_select","options":[{"text":{"type":"plain_text","text":"x"}},{"text":{"type":"plain_text","text":"y"}}]}]},
			{"type":"markdown","text":"**as is**"},{"type":"hologram","title":"new"},{"type":"smell"}]}`,
		"# Deploy\n---\n**failed**\nby @ana\n[button: Logs https://a.example]\n[image: icon] v2\nx / y\n**as is**\nnew\n[smell]",
	},
	"table": {
		`{"blocks":[{"type":"table","rows":[[{"type":"raw_text","text":"a|b"},null],[{"type":"raw_number","value":3},{"type":"rich_text","elements":[` + words("c") + `]}]]}]}`,
		"| a\\|b |  |\n| --- | --- |\n| 3 | c |",
	},
	"alert": {
		`{"text":"","attachments":[{"pretext":"Heads up","title":"CPU","title_link":"https://a.example","text":"high","fields":[{"title":"Host","value":7}],
			"image_url":"https://a.example/g.png","footer":"monitor","fallback":"unseen"},{"fallback":"only this"},{"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"nested"}}]}]}`,
		"Heads up\n> [CPU](https://a.example)\n> high\n> Host: 7\n> [image: https://a.example/g.png]\n> monitor\n> only this\n> nested",
	},
	"link preview": {
		`{"text":"<https://a.example>","attachments":[{"from_url":"https://a.example","title":"A","title_link":"https://a.example","image_url":"https://a.example/logo"}]}`,
		"https://a.example\n> A",
	},
	"link preview with its page's entities": {
		`{"text":"<https://a.example?a&amp;copy=1>","attachments":[{"from_url":"x","title":"A","title_link":"https://a.example?a&amp;copy=1","text":"it&amp;#39;s &#35373;&#23450;"}]}`,
		"https://a.example?a&copy=1\n> A\n> it's 設定",
	},
	"forward": {
		`{"attachments":[{"is_share":true,"author_id":"U1","channel_id":"C1","from_url":"https://a.example/p1","text":"short","files":[{"id":"F1","name":"a.txt"}],
			"message_blocks":[{"message":` + rich(words("whole")) + `}]}]}`,
		"> [forwarded: @ana in #ops https://a.example/p1]\n> whole\n> [file: a.txt id=F1]",
	},
	"files": {
		`{"files":[{"id":"F1","name":"my_trace.txt","title":"My trace"},{"id":"F2","mode":"tombstone"},{"id":"F3","name":"1.png","title":"Outage"}]}`,
		"[file: my_trace.txt id=F1] [file: (deleted) id=F2] [file: 1.png id=F3] (Outage)",
	},
	"clip": {
		`{"files":[{"id":"F1","name":"clip.m4a","transcription":{"status":"complete","preview":{"content":"Call me back."}}}]}`,
		"[file: clip.m4a id=F1] [transcript: Call me back.]",
	},
	"old file":     {`{"text":"x","file":{"id":"F1","title":"Notes"},"comment":{"comment":"nice"}}`, "x\nnice\n[file: Notes id=F1]"},
	"huddle":       {`{"subtype":"huddle_thread","text":"","room":{"participant_history":["U1","W2"]}}`, "[huddle: @ana, @bob]"},
	"only subtype": {`{"subtype":"channel_canvas_updated"}`, "[channel canvas updated]"},
}

func TestMarkdown(t *testing.T) {
	for name, c := range messages {
		if !json.Valid([]byte(c[0])) {
			t.Fatalf("%s: not JSON", name)
		}
		if got := Markdown(c[0], names); got != c[1] {
			t.Errorf("%s\n got %q\nwant %q", name, got, c[1])
		}
	}
}

func TestReferences(t *testing.T) {
	got := References(`{"text":"<@U1> <@U1> <#C1> <!subteam^S1>","attachments":[{"text":"<@W2>"}]}`)
	if diff := cmp.Diff(Refs{[]string{"U1", "W2"}, []string{"C1"}, []string{"S1"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestSearchTextHoldsTheAuthorsWordsAndNoneOfOurs(t *testing.T) {
	for name, want := range map[string][]string{
		"block kit": {"Deploy", " U1 ", "Logs https://a.example"},
		"alert":     {"Heads up", "CPU", "https://a.example", "Host", "unseen", "nested"},
		"files":     {"my_trace.txt", "Outage"},
	} {
		got := ForSearch(messages[name][0]).Text
		for _, word := range want {
			if !strings.Contains(got, word) || strings.Contains(got, "button") || strings.Contains(got, "file") {
				t.Errorf("%s: looking for %q in %q", name, word, got)
			}
		}
	}
}

func TestBlocksThatRepeatTheTextReadAsAnyOthers(t *testing.T) {
	const section = `"elements":[{"type":"rich_text_section","elements":[{"type":"text","text":TEXT}]}]}]`
	for head, repeats := range map[string]bool{
		`[{"type":"rich_text",`: true, `[{"type":"rich_text","block_id":"a",`: true,
		`[{"type":"context",`: false, `[{"type":"rich_text","elements":[]},{"type":"context",`: false,
	} {
		for _, text := range []string{`"*a* &amp; <b>"`, `"\nline\n"`, `"\n"`, `""`, `7`} {
			blocks := head + strings.Replace(section, "TEXT", text, 1)
			raw := `{"text":` + text + `,"blocks":` + blocks + `}`
			spaced := strings.ReplaceAll(raw, `":`, `": `)
			if onlyRepeats(blocks, text) != repeats || Markdown(raw, nil) != Markdown(spaced, nil) || ForSearch(raw).Text != ForSearch(spaced).Text {
				t.Errorf("%s reads as %q, and with spaces as %q", raw, Markdown(raw, nil), Markdown(spaced, nil))
			}
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	raw := `{"blocks":[` + strings.Repeat(`{"elements":[`, 5000) + strings.Repeat(`]}`, 5000) + `]}`
	if got := Markdown(raw, nil); got != "[nested too deeply]" {
		t.Errorf("got %q", got)
	}
}

func TestPrintable(t *testing.T) {
	for _, kept := range []string{"a\n\tb", "設定 é ５", "👩‍💻 ❤️‍🔥 1️⃣", "می\u200cخواهم", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"} {
		if got := Printable(kept); got != kept {
			t.Errorf("%q became %q", kept, got)
		}
	}
	got := Printable("\x1b[2Ja\rb\r\n\u202e\u200b\U000e0041\u2028\u009b\xffa\u200d❤\ufe0f\ufe01")
	if want := `\x1b[2Ja\x0db` + "\n" + `\u{202e}\u{200b}\u{e0041}\u{2028}\u{9b}\xffa\u{200d}` + "❤\ufe0f" + `\u{fe01}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, c := range messages {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, raw string) {
		ForSearch(raw)
		shown := Printable(Markdown(raw, names) + Text(raw, names))
		if !utf8.ValidString(shown) || strings.ContainsAny(shown, "\x1b\r\u202e") {
			t.Errorf("not printable: %q", shown)
		}
	})
}

func BenchmarkForSearch(b *testing.B) {
	raw := rich(words("The deploy of the billing service failed again after the certificate was rotated"))
	for b.Loop() {
		ForSearch(raw)
	}
}
