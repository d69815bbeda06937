package markup

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"
)

// inlines appends the children of parent to spans.
func (f *flattener) inlines(spans []span, parent ast.Node, look style) []span {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			spans = f.text(spans, node, look)
		case *ast.CodeSpan:
			spans = f.inlines(spans, node, look|code)
		case *ast.Emphasis:
			spans = f.inlines(spans, node, look|[]style{1: italic, 2: bold}[node.Level])
		case *extended.Strikethrough:
			spans = f.inlines(spans, node, look|strike)
		case *ast.Link:
			spans = f.labelled(spans, node, node.Destination, node.Title, look)
		case *ast.Image: // as a link, because Slack would fetch an image
			spans = f.labelled(spans, node, node.Destination, node.Title, look)
		}
	}
	return spans
}

func (f *flattener) text(spans []span, node *ast.Text, look style) []span {
	piece, value := span{run: run{style: look}, kind: textSpan}, string(node.Segment.Value(f.source))
	if look&code != 0 {
		piece.literal, value = true, strings.ReplaceAll(value, "\n", " ")
	}
	written := 0
	for i := 0; !node.IsRaw() && i+1 < len(value); i++ {
		if value[i] == '\\' && util.IsPunct(value[i+1]) && !f.inPathOrPattern(node.Segment.Start+i) {
			escaped := piece.with(value[i+1 : i+2])
			escaped.literal = strings.ContainsAny(escaped.text, "@#:")
			spans = append(spans, piece.with(value[written:i]), escaped)
			i, written = i+1, i+2
		}
	}
	spans = append(spans, piece.with(value[written:]))
	if stop := node.Segment.Stop; node.HardLineBreak() && f.source[stop] == '\\' { // as in a shell's command
		spans = append(spans, piece.with(`\`))
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		spans = append(spans, plain("\n"+f.marginAfter(node))) // no style of mrkdwn crosses a line
	}
	return spans
}

// inPathOrPattern reports whether the word at a backslash has another that escapes nothing, as
// C:\temp\*.txt and \d+\.\d+ have, or is a shrug. Then none of its backslashes is Markdown's.
func (f *flattener) inPathOrPattern(at int) bool {
	const reach, edges = 100, " \t\n`"
	before, after := f.source[max(at-reach, 0):at], f.source[at:min(at+reach, len(f.source))]
	if end := bytes.IndexAny(after, edges); end >= 0 {
		after = after[:end]
	}
	word := string(before[bytes.LastIndexAny(before, edges)+1:]) + string(after)
	return strings.HasPrefix(word, "¯") || slices.ContainsFunc(strings.Split(word, `\`)[1:], func(rest string) bool { return isWord(firstRune(rest)) })
}

// marginAfter is the indentation of the next line, as of a stack trace. In a list or a quote that is syntax.
func (f *flattener) marginAfter(node *ast.Text) string {
	if node.Parent().Parent().Kind() != ast.KindDocument {
		return ""
	}
	_, next, _ := bytes.Cut(f.source[node.Segment.Stop:], []byte("\n"))
	return string(next[:len(next)-len(bytes.TrimLeft(next, " \t"))])
}

func (f *flattener) labelled(spans []span, node ast.Node, destination, title []byte, look style) []span {
	label, target := merged(f.inlines(nil, node, look)), string(util.UnescapePunctuations(destination))
	around := span{run: run{style: look}, kind: textSpan, literal: true}
	var words strings.Builder
	for _, piece := range label {
		words.WriteString(piece.text)
		if piece.target != "" { // an image within a link
			words.WriteString(" " + piece.target)
		}
	}
	if len(label) == 1 {
		look = label[0].style
	}
	link := span{run: run{strings.ReplaceAll(words.String(), "\n", " "), look}, kind: linkSpan, target: target}
	if isAddress(target) && link.size() <= maxLink {
		spans = append(spans, link)
	} else { // such as a relative path, or handlers[0](event)
		spans = append(spans, around.with("["+words.String()+"]("+target+")"))
	}
	if len(title) > 0 {
		spans = append(spans, around.with(" ("+string(title)+")"))
	}
	return spans
}
