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
		{"<https://a.example/x|the docs> ok", "<https://a.example/x|the docs> ok", "[the docs](https://a.example/x) ok"},
		{"**注意：**これは**「設定」**です、**a**と**(b)**です", "*注意：*これは*「設定」*です、*a*と*(b)*です", ""},
		{"**Note:**text **a**/**b** **/slack** *so.*", "*Note:*text *a*/*b* */slack* _so._", "**Note:**text **a**/**b** **/slack** _so._"},
		{"1. a\n  - b\n2. c", "1. a\n   • b\n2. c", "1. a\n   - b\n2. c"},
		{"|**a**|# b|\n|-|-|\n|`x\\|y`|[l](http://a.b)|", "```\n| a   | # b            |\n| --- | -------------- |\n| x|y | l (http://a.b) |\n```", "```\n| a   | # b            |\n| --- | -------------- |\n| x|y | l (http://a.b) |\n```"},
		{"||a|\n|-|-|\n|", "```\n|     | a   |\n| --- | --- |\n|     |\n```", "```\n|     | a   |\n| --- | --- |\n|     |\n```"},
		{"see :https://a.example", "see :<https://a.example>", ""},
		{"2. a\n5. b\n5. c\n   - d\n\n> 1. e\n> 3. f", "2. a\n5. b\n6. c\n   • d\n\n&gt; 1. e\n&gt; 3. f", "2. a\n5. b\n6. c\n   - d\n\n> 1. e\n> 3. f"},
		{"> why?\nbecause\n>=3 is fine", "&gt; why?\nbecause\n&gt;=3 is fine", "> why?\n\nbecause\n>=3 is fine"},
		{"a\rb", "a\nb", "a\nb"},
		{"```ls -l\npwd```\n\nthen: ```\nid\n```", "```\nls -l\npwd\n```\n\nthen:\n```\nid\n```", "```\nls -l\npwd\n```\n\nthen:\n```\nid\n```"},
		{"```\nseq 3\n3```", "```\nseq 3\n3\n```", "```\nseq 3\n3\n```"},
		{"```\nend with ```\n```", "```\nend with ```\n```", "````\nend with ```\n````"},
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

func TestTechnicalTextOutsideCodeKeepsEveryCharacter(t *testing.T) {
	for _, text := range []string{
		"2*3*4 and n*m or (a)*(b)*(c)", "x**2 + y**2", "src/*.go and lib/*.go", "src/**/*.ts, test/**/*.ts", "*.go or test*",
		"COUNT(*) and SUM(*)", "foo.*bar.*", "f(*args, **kwargs) and g(*a, **b)", "0 */5 * * * and 0 */2 * * *",
		"__init__.py, __name__ and obj.__mro__", "1~5 or 6~10", "안녕~하세요 네~", "~/a and ~/b~",
		`\\server\share C:\temp\_old\*.txt`, `\d+\.\d+ ¯\_(ツ)_/¯`, "Traceback:\n  File x\n    boom()", "docker run \\\n  -it\\\nalpine", "- [ ] open\n- [x] done",
	} {
		if got := compose(t, text, Options{}).Parts[0]; got.Markdown != text || strings.Contains(string(got.Blocks), "true") {
			t.Errorf("%q became %q, as %s", text, got.Markdown, got.Blocks)
		}
	}
}

func TestAMessageWithoutBlocksReadsBackAsItsText(t *testing.T) {
	got := compose(t, "- \\*a\\* @ana https://a.example", Options{Resolve: resolve, LastAsText: true, InertLinks: true}).Parts
	if diff := cmp.Diff([]Part{{Text: "• *a* <@U1> `https[:]//a[.]example`", Markdown: "• **a** @ana `https[:]//a[.]example`"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatWouldTakeQuadraticTimeGoesAsText(t *testing.T) {
	for _, unit := range []string{"+ ", "1. ", ">", "[a](aaaa"} {
		text := strings.Repeat(unit, 2000) + "x"
		if got := parse(text); len(got) != 1 || got[0].spans[0].text != text {
			t.Errorf("%q was parsed", unit)
		}
	}
}

func TestCanvas(t *testing.T) {
	const rest = " `@ana` a@ana \\@ana [x](#ops) https://a.example/?#ops @oncall @here\n```\n@ana\n```\n"
	got, err := Canvas("# Ask @ana, in #ops."+rest, resolve)
	if want := "# Ask ![](@U1), in ![](#C1)." + rest; err != nil || got.Parts[0].Text != want || len(got.Pings) != 1 {
		t.Errorf("got %q, %v", got, err)
	}
	if diff := cmp.Diff([]string{"@here", "@oncall"}, got.Unresolved); diff != "" {
		t.Error(diff)
	}
}

func TestEmojiName(t *testing.T) {
	for emoji, want := range map[string]string{"👍": "+1", "👍🏽": "+1::skin-tone-4", "❤️": "heart", "eyes": ""} {
		if got := EmojiName(emoji); got != want {
			t.Errorf("%s: got %q", emoji, got)
		}
	}
}

func TestHosts(t *testing.T) {
	got := Hosts("(data.a.com), main.go v1.2.3 ana.io@b.com https://c.com/d.com e.org,https://f.com")
	if diff := cmp.Diff([]string{"data.a.com", "e.org"}, got); diff != "" {
		t.Error(diff)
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
	for _, seed := range []string{
		"a|*b*\n-|-\nc", "[![x](http://a.b)](http://c.d 't') <!here>", "1. **a** _b_\n  - ~~c~~ `d`", "> @ana :x: #ops\n\n```go\na\n```",
		"# 設**「a」**定\n  <http://a.b|c> __init__ \\@",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, markdown string) {
		checkInert(t, markdown)
		if got, _ := Canvas(markdown, resolve); len(got.Pings) == 0 && !strings.Contains(markdown, "#ops") && got.Parts[0].Text != markdown {
			t.Errorf("%q became the canvas %q", markdown, got.Parts[0].Text)
		}
	})
}

// FuzzSplit stands apart because each of its inputs is hundreds of times as long.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"a.b/c ", "> - **a** &\n", "[a](http://b.c)", "設😀", "    a\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, piece string) { checkInert(t, strings.Repeat(piece, 1+MaxText/max(len(piece), 1))) })
}

func TestJumbledMarkupLosesNoWordAndLeavesNoLiveLink(t *testing.T) {
	pieces := []string{
		"a", " ", "\n", "\n\n", "*", "**", "_", "~", "`", "> ", "- ", "1. ", "+ ", "\t", "|", "-|-\n", "# ", "@ana", "<", ">",
		"[", "]", "(", ")", "\\", "http://x.com", "://", ":", "設", "&", "!", "\r", "```", ">=", "3. ",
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
	mayDiffer := strings.Contains(markdown, "```") || strings.Contains(markdown, "~~~") || strings.Contains(markdown, "](") ||
		strings.Contains(markdown, "<") && strings.Contains(markdown, "|")
	if !mayDiffer && kept(back.String()) != kept(markdown) {
		t.Fatalf("%q became %q", markdown, back.String())
	}
}
