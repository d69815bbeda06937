package markup

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markdownParser leaves out the parts of CommonMark that swallow text in a chat
// message: HTML (Vec<T>), link definitions and underlined headings.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(), quoteParser{parser.NewBlockquoteParser()},
			answerParser{parser.NewParagraphParser()}, parser.NewParagraphParser())...),
		parser.WithInlineParsers(inOrder(
			parser.NewCodeSpanParser(), parser.NewLinkParser(), addressParser{},
			markParser{parser.NewEmphasisParser()}, markParser{extension.NewStrikethroughParser()})...),
		parser.WithParagraphTransformers(inOrder(extension.NewTableParagraphTransformer())...))
})

func inOrder(parsers ...any) (ordered []util.PrioritizedValue) {
	for i, each := range parsers {
		ordered = append(ordered, util.Prioritized(each, i))
	}
	return ordered
}

// addressParser keeps the underscores and stars of a bare address from becoming emphasis.
type addressParser struct{}

func (addressParser) Trigger() []byte { return []byte{':'} }

func (addressParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, segment := block.PeekLine()
	if !bytes.HasPrefix(line, []byte("://")) {
		return nil
	}
	length := addressLength(util.BytesToReadOnlyString(line))
	block.Advance(length)
	return ast.NewRawTextSegment(text.NewSegment(segment.Start, segment.Start+length))
}

// flattener turns Markdown's tree into Slack's flat paragraphs.
type flattener struct {
	source     []byte
	paragraphs []paragraph
	gap        bool
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func parse(markdown string) []paragraph {
	markdown = lineEnds.Replace(strings.TrimPrefix(strings.ToValidUTF8(markdown, "\ufffd"), "\ufeff"))
	if isMostlyMarks(markdown) {
		return []paragraph{{spans: []span{codeText([]byte(markdown))}}}
	}
	f := flattener{source: []byte(fencesApart(markdown))}
	f.blocks(markdownParser().Parse(text.NewReader(f.source)), paragraph{}, 0)
	return f.paragraphs
}

// isMostlyMarks finds what is no Markdown that anyone wrote, and would take the parser quadratic time.
func isMostlyMarks(markdown string) bool {
	const mostNested, mostUnclosed = 100, 1000
	for line := range strings.Lines(markdown) {
		if start := line[:len(line)-len(strings.TrimLeft(line, " \t>+-*.)0123456789"))]; countAll(start, ">", "+ ", "- ", "* ", ". ", ") ") > mostNested {
			return true
		}
	}
	marks := countAll(markdown, "[", "*", "_", ">", "- ")
	return marks > 10_000 && marks > len(markdown)/5 || strings.Count(markdown, "](")-strings.Count(markdown, ")") > mostUnclosed
}

func countAll(text string, marks ...string) (count int) {
	for _, mark := range marks {
		count += strings.Count(text, mark)
	}
	return count
}

func (f *flattener) add(p paragraph, spans ...span) {
	p.spans, p.gap, f.gap = spans, f.gap, false
	f.paragraphs = append(f.paragraphs, p)
}

// blocks adds the children of parent. Text among them takes the form of like.
func (f *flattener) blocks(parent ast.Node, like paragraph, listDepth int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		f.block(node, like, listDepth)
	}
}

func (f *flattener) block(node ast.Node, like paragraph, listDepth int) {
	_, isTable := node.(*extended.Table)
	f.gap = f.gap || (isTable || node.HasBlankPreviousLines()) && node.PreviousSibling() != nil
	asCode := paragraph{kind: codeBlock, inQuote: like.kind == quote}
	switch node := node.(type) {
	case *ast.Blockquote:
		if f.blocks(node, paragraph{kind: quote}, listDepth); !node.HasChildren() {
			f.add(like, plain(">"))
		}
	case *ast.List:
		if isMeantNested(node) {
			listDepth++
		}
		f.list(node, like, listDepth)
	case *ast.FencedCodeBlock:
		lines := node.Lines().Value(f.source)
		if asCode.language = string(node.Language(f.source)); node.Info != nil && len(node.Info.Value(f.source)) > len(asCode.language) {
			// More than a language is the code's first line.
			asCode.language, lines = "", slices.Concat(node.Info.Value(f.source), []byte("\n"), lines)
		}
		f.add(asCode, codeText(lines))
	case *ast.CodeBlock:
		f.add(asCode, codeText(node.Lines().Value(f.source)))
	case *extended.Table:
		f.add(asCode, codeText([]byte(f.alignedTable(node))))
	case *ast.ThematicBreak:
		f.add(like, plain("---"))
	case *ast.Heading:
		if spans := f.inlines(nil, node, bold); len(spans) > 0 {
			f.add(like, spans...)
		} else {
			f.add(like, plain(strings.Repeat("#", node.Level)))
		}
	default:
		f.add(like, f.inlines(nil, node, 0)...)
	}
}

func codeText(lines []byte) span {
	return span{run: run{text: strings.TrimSuffix(string(lines), "\n")}, kind: textSpan, literal: true}
}

// isMeantNested finds bullets indented by two under a numbered item, where CommonMark wants three.
func isMeantNested(list *ast.List) bool {
	before, afterList := list.PreviousSibling().(*ast.List)
	first, _ := list.FirstChild().(*ast.ListItem)
	return afterList && before.IsOrdered() && !list.IsOrdered() && first != nil && first.Offset >= len("  - ")
}

func (f *flattener) list(list *ast.List, like paragraph, depth int) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item, number = item.NextSibling(), number+1 {
		number = max(number, f.typedNumber(item)) // an answer to points 2 and 5 keeps them, and 1. 1. 1. counts up
		var spans []span
		rest := item.FirstChild()
		for ; rest != nil && (rest.Kind() == ast.KindParagraph || rest.Kind() == ast.KindTextBlock); rest = rest.NextSibling() {
			if spans != nil {
				spans = append(spans, plain("\n"))
			}
			spans = f.inlines(spans, rest, 0)
		}
		entry := paragraph{kind: listItem, inQuote: like.kind == quote, indent: min(depth, maxIndent)}
		// Slack's lists cannot count from 0, and a bullet in place of a plus would change a diff.
		switch {
		case list.Marker == '+':
			f.add(like, append([]span{plain("+ ")}, spans...)...)
		case list.IsOrdered() && list.Start == 0:
			f.add(like, append([]span{plain(fmt.Sprintf("%d. ", number))}, spans...)...)
		case list.IsOrdered():
			entry.number = number
			fallthrough
		default:
			f.add(entry, spans...)
		}
		for ; rest != nil; rest = rest.NextSibling() {
			f.block(rest, like, depth+1)
		}
	}
}

// typedNumber is the number before an item of a list, or 0.
func (f *flattener) typedNumber(item ast.Node) int {
	marker := bytes.TrimLeft(f.source[item.Pos():], " \t")
	number, _ := strconv.Atoi(string(marker[:len(marker)-len(bytes.TrimLeft(marker, "0123456789"))]))
	return number
}
