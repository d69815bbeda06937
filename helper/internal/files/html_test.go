package files

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestTheMarksOfCanvasHTML(t *testing.T) {
	for page, want := range map[string]string{
		`<div data-section-style="7"><ul><li class="checked"><span>a</span><br/></li><li>b</li></ul></div>`: "- [x] a\n- [ ] b",
		`<div data-section-style="6"><ul><li>a</li><ul><li>b</li></ul><li>c</li></ul></div>`:                "1. a\n   1. b\n2. c",
		`<p class="prettyprint line">a</p><p class="prettyprint">&nbsp;b</p><p>c</p>`:                       "```\na\n b\n```\n\nc",
		`<p>see <lnk href="https://example.com">this</lnk><b> now </b><control><a>@U1</a></control></p>`:    "see [this](https://example.com) **now** @U1",
		"<p>\u200b</p><style>p{}</style><p>a<br>\nb</p>":                                                    "a\nb",
	} {
		root, err := html.Parse(strings.NewReader(page))
		if got := htmlToMarkdown(root); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", page, got, err, want)
		}
	}
}
