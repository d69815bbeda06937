// Package markuptest makes random Markdown for tests.
package markuptest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var phrases = []string{
	"deploy", "Vec<T> -> x & y", "&amp;", "設定を補完", "한국어", "naïve “€５”", "👩‍💻", "snake_case_name", "a * b", "<!channel>", "C:\\dir",
	"https://a.example/a_b?x=1&y=2", "[the docs](https://a.example/docs?a=1&b=2)", "`a <b> && *c* @ana`", "10:30", ":tada:",
}

// Document returns Markdown in the form in which messages are read back, so a
// round trip must give it exactly. It mixes mentions in among its words.
func Document(random *rand.Rand, mentions ...string) string {
	g := generator{random, append(mentions, phrases...)}
	var blocks []string
	for last := -1; len(blocks) == 0 || len(blocks) < 5 && random.IntN(3) > 0; {
		kind := random.IntN(4)
		if kind == last && kind < 2 { // two lists or quotes in a row are one
			continue
		}
		switch last = kind; kind {
		case 0:
			blocks = append(blocks, g.list("", 0))
		case 1:
			blocks = append(blocks, "> "+g.line()+"\n> "+g.line())
		case 2:
			blocks = append(blocks, "```\n"+g.line()+"\n\n\t"+g.line()+"\n```")
		default:
			blocks = append(blocks, g.line()+"\n"+g.line())
		}
	}
	return strings.Join(blocks, "\n\n")
}

type generator struct {
	*rand.Rand
	phrases []string
}

func (g generator) line() string {
	words := []string{"so"}
	for range 1 + g.IntN(3) {
		phrase := g.phrases[g.IntN(len(g.phrases))]
		words = append(words, fmt.Sprintf([]string{"%s", "%s", "**%s**", "_%s_", "~~%s~~", "**very _%s_ much**"}[g.IntN(6)], phrase), "and")
	}
	return strings.Join(words, " ")
}

func (g generator) list(margin string, depth int) string {
	var lines []string
	ordered := g.IntN(2) == 0
	for i := range 1 + g.IntN(2) {
		marker := "- "
		if ordered {
			marker = fmt.Sprintf("%d. ", i+1)
		}
		if lines = append(lines, margin+marker+g.line()); depth < 2 && g.IntN(3) == 0 {
			lines = append(lines, g.list(margin+strings.Repeat(" ", len(marker)), depth+1))
		}
	}
	return strings.Join(lines, "\n")
}
