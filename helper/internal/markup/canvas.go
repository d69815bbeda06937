package markup

import (
	"strings"

	"slackhand/helper/internal/plaintext"
)

// canvasPiece finds a mention in either form, or else what can hold none: code, a link's target, an address, an escape.
var canvasPiece = plaintext.Pattern(`!\[\]\(@\w+\)|` + typedName + "|(?s:```.*?(?:```|$)|~~~.*?(?:~~~|$))|``.+?``|`[^`\\n]+`" + `|\]\([^)\s]*|://\S+|\\.`)

// Canvas writes each @person and #channel in Markdown as a canvas takes a mention, and leaves all else as it is.
// The result has one part, without blocks.
func Canvas(markdown string, resolve func(typed string) (Mention, error)) (Composed, error) {
	l := linker{known: map[string]Mention{}, Options: Options{Resolve: func(typed string) (Mention, error) {
		found, err := resolve(typed)
		if found.Kind == Group { // a canvas cannot mention one
			found = Mention{}
		}
		return found, err
	}}}
	var out strings.Builder
	written := 0
	for _, at := range canvasPiece().FindAllStringIndex(markdown, -1) {
		switch piece := markdown[at[0]:at[1]]; piece[0] {
		case '!':
			l.mention(strings.Trim(piece, "![]()"), ' ')
		case '@', '#':
			if found, typed := l.mentionAt(markdown, at[0], at[1], lastRune(markdown[:at[0]])); found.Kind != "" {
				out.WriteString(markdown[written:at[0]] + "![](" + typed[:1] + found.ID + ")")
				written = at[0] + len(typed)
			}
		}
	}
	sent := Part{Text: out.String() + markdown[written:], Markdown: markdown}
	return Composed{Parts: []Part{sent}, Pings: l.pings, Unresolved: distinct(l.unresolved)}, l.err
}
