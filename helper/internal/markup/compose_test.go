package markup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"slackhand/helper/internal/markup/markuptest"
)

var errAmbiguous = errors.New("ambiguous")

func resolve(typed string) (Mention, error) {
	if typed == "@sam" {
		return Mention{}, errAmbiguous
	}
	return map[string]Mention{
		"@ana": {Person, "U1", "ana"}, "#ops": {Conversation, "C1", "ops"}, "@oncall": {Group, "S1", "oncall"},
	}[typed], nil
}

func compose(t *testing.T, markdown string, options Options) Composed {
	t.Helper()
	composed, err := Compose(markdown, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range composed.Parts {
		if length := len(utf16.Encode([]rune(part.Text))); length > MaxText || length == 0 {
			t.Fatalf("a part of %d units from %q", length, markdown)
		}
	}
	return composed
}

func TestCompose(t *testing.T) {
	for _, c := range []struct{ markdown, text, back string }{
		{"**b** _i_ ~~s~~ `c`", "*b* _i_ ~s~ `c`", ""},
		{"*i* __b__", "_i_ *b*", "_i_ **b**"},
		{"Vec<T> -> x & y &amp; <div>", "Vec&lt;T&gt; -&gt; x &amp; y &amp;amp; &lt;div&gt;", ""},
		{"<!channel> <@U1> <std::io>", "&lt;!channel&gt; &lt;@U1&gt; &lt;std::io&gt;", ""},
		{"@ana, (@oncall) in #ops. @here @anaさん", "<@U1>, (<!subteam^S1>) in <#C1>. <!here> <@U1>さん", ""},
		{"`@ana` a@ana @ana/pkg #12 @nobody a/#ops", "`@ana` a@ana @ana/pkg #12 @nobody a/#ops", ""},
		{`\@ana \*x\* C:\dir`, `@ana *x* C:\dir`, `@ana *x* C:\dir`},
		{"[a & b](https://a.example/?x=1&y=2|3)", "<https://a.example/?x=1&amp;y=2%7C3|a &amp; b>", ""},
		{"見てhttps://a.example/__x__/a_(b)。(http://10.0.0.1/#ops).", "見て<https://a.example/__x__/a_(b)>。(<http://10.0.0.1/#ops>).", ""},
		{"<https://a.example> ![g](https://a.example/g.png)", "<https://a.example> <https://a.example/g.png|g>", "https://a.example [g](https://a.example/g.png)"},
		{"handlers[0](event) [x]: y", "handlers[0](event) [x]: y", ""},
		{":tada: :+1::skin-tone-2: a::b::c 10:30:45", ":tada: :+1::skin-tone-2: a::b::c 10:30:45", ""},
		{"# Title\r\ntext\r\n---", "*Title*\ntext\n---", "**Title**\ntext\n---"},
		{"3. a\n   - b\n4. c\n\nend", "3. a\n   • b\n4. c\n\nend", ""},
		{">", "&gt;", ""},
		{"||a|\n|-|-|\n|", "```\n|     | a   |\n| --- | --- |\n|     |\n```", "```\n|     | a   |\n| --- | --- |\n|     |\n```"},
		{"see :https://a.example", "see :<https://a.example>", ""},
		{"0. a\n1. b", "0. a\n1. b", ""},
		{"> q\n> - a", "&gt; q\n&gt; • a", ""},
		{"```go\n@ana <b>\n```", "```\n@ana &lt;b&gt;\n```", ""},
		{"|a|設定|\n|-|-|\n|long|b|extra|", "```\n| a    | 設定 |\n| ---- | ---- |\n| long | b    | extra |\n```", "```\n| a    | 設定 |\n| ---- | ---- |\n| long | b    | extra |\n```"},
	} {
		if c.back == "" {
			c.back = c.markdown
		}
		parts := compose(t, c.markdown, Options{Resolve: resolve, MassPings: true}).Parts
		if len(parts) != 1 || parts[0].Text != c.text || parts[0].Markdown != c.back {
			t.Errorf("%q\n got %q\nwant %q and %q", c.markdown, parts, c.text, c.back)
		}
	}
}

func TestComposeReportsPingsAndLinks(t *testing.T) {
	got := compose(t, "@ana @ana #ops @channel @nobody [x](https://b.example) `https://a.example`", Options{Resolve: resolve, MassPings: true})
	got.Parts = nil
	want := Composed{
		Pings: []Mention{{Person, "U1", "ana"}, {Broadcast, "channel", "channel"}},
		Links: []string{"https://a.example", "https://b.example"}, Unresolved: []string{"@nobody"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if _, err := Compose("@sam @ana", Options{Resolve: resolve}); !errors.Is(err, errAmbiguous) {
		t.Errorf("got %v", err)
	}
}

func TestTheZeroOptionsPingNobody(t *testing.T) {
	got := compose(t, "@ana @here @Channel <!everyone>", Options{})
	if part := got.Parts[0]; len(got.Pings) > 0 || strings.Contains(part.Text, "<") || strings.Contains(string(part.Blocks), `"broadcast"`) {
		t.Errorf("got %q", got)
	}
}

func TestInertLinks(t *testing.T) {
	part := compose(t, "[docs](https://a.example/?s=1) www.b.example c.example/x data.d.com main.go\n```\nHTTP://d.example\n```", Options{InertLinks: true}).Parts[0]
	if want := "docs (`https[:]//a[.]example/?s=1`) www[.]b[.]example c[.]example/x data[.]d[.]com main.go\n```\nHTTP[:]//d[.]example\n```"; part.Text != want {
		t.Errorf("got %q", part.Text)
	}
	if strings.Contains(string(part.Blocks), `"link"`) || !strings.Contains(part.Markdown, "docs (`https://a.example/?s=1`)") {
		t.Errorf("got %s", part.Blocks)
	}
}

func TestMarkdownSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		markdown := markuptest.Document(random, "@ana", "#ops")
		if parts := compose(t, markdown, Options{Resolve: resolve}).Parts; len(parts) != 1 || parts[0].Markdown != markdown {
			t.Fatalf("sent\n%s\nread\n%s\n%s", markdown, parts[0].Markdown, parts[0].Blocks)
		}
	}
}

func TestLongTextArrivesWholeWithFencesBalanced(t *testing.T) {
	var lines []string
	for i := range 1500 {
		lines = append(lines, fmt.Sprintf("\tline %d && <x>", i))
	}
	code := strings.Join(lines, "\n")
	parts := compose(t, "```go\n"+code+"\n```", Options{Prefix: "🤖:"}).Parts
	var pieces []string
	for _, part := range parts {
		piece, opens := strings.CutPrefix(part.Markdown, "🤖:\n```go\n")
		piece, closes := strings.CutSuffix(piece, "\n```")
		if pieces = append(pieces, piece); !opens || !closes || strings.Count(part.Text, "```") != 2 {
			t.Fatalf("unbalanced: %q", part.Markdown)
		}
	}
	if strings.Join(pieces, "\n") != code {
		t.Error("the code changed")
	}
	for _, unit := range []string{"word ", "設定", "😀", "&", "a.example/ ", "**b** [l](https://a.example) ", "> q\n", "- item\n", "para\n\n", "[a]("} {
		for _, inert := range []bool{false, true} {
			markdown := strings.Repeat(unit, 10000/len(unit))
			var back strings.Builder
			for _, part := range compose(t, markdown, Options{InertLinks: inert}).Parts {
				back.WriteString(part.Markdown)
			}
			if kept(back.String()) != kept(markdown) {
				t.Errorf("%q changed", unit)
			}
		}
	}
}

// kept is what no conversion may add or drop.
func kept(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || char == '&' || char == '😀' {
			return char
		}
		return -1
	}, text)
}

func BenchmarkCompose(b *testing.B) {
	random := rand.New(rand.NewPCG(7, 8))
	var markdown strings.Builder
	for markdown.Len() < 50_000 {
		markdown.WriteString(markuptest.Document(random) + "\n\n")
	}
	for b.Loop() {
		_, _ = Compose(markdown.String(), Options{InertLinks: true})
	}
}

func FuzzCompose(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		f.Add(markuptest.Document(random, "@ana"), uint8(1))
	}
	f.Add("a|b\n-|-\nc\n\n[![x](http://a.b)](http://c.d 't') <!here>", uint8(200))
	f.Fuzz(func(t *testing.T, piece string, times uint8) {
		checkInert(t, strings.Repeat(piece, min(int(times), 1+2*MaxText/(len(piece)+1))))
	})
}

func TestJumbledMarkupLosesNoWordAndLeavesNoLiveLink(t *testing.T) {
	pieces := []string{
		"a", " ", "\n", "\n\n", "*", "**", "_", "~", "`", "> ", "- ", "1. ", "+ ", "\t", "|", "-|-\n", "# ", "@ana", "<", ">",
		"[", "]", "(", ")", "\\", "http://x.com", "://", ":", "設", "&", "!", "\r",
	}
	random := rand.New(rand.NewPCG(9, 10))
	for range 5000 {
		var markdown strings.Builder
		for range 1 + random.IntN(12) {
			markdown.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkInert(t, markdown.String())
	}
}

func checkInert(t *testing.T, markdown string) {
	var back strings.Builder
	for _, part := range compose(t, markdown, Options{InertLinks: true}).Parts {
		if back.WriteString(part.Markdown); strings.ContainsAny(part.Text, "<>") || strings.Contains(part.Text, "://") {
			t.Fatalf("live markup in %q", part.Text)
		}
	}
	// A fence's language is repeated in each part, and a link's label and target can merge.
	mayDiffer := strings.Contains(markdown, "```") || strings.Contains(markdown, "~~~") || strings.Contains(markdown, "](")
	if !mayDiffer && kept(back.String()) != kept(markdown) {
		t.Fatalf("%q became %q", markdown, back.String())
	}
}
