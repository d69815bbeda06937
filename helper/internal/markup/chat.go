package markup

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// This file reads as they are meant the habits of chat that CommonMark reads otherwise.

// fencesApart moves to a line of its own each fence that shares one with text, as Slack allows.
// Text whose fences do not plainly pair up stays as it is.
func fencesApart(markdown string) string {
	const fence, margin = "```", " \t>-*+0123456789.)"
	lines, open := strings.Split(markdown, "\n"), false
	for i, line := range lines {
		if strings.Count(line, fence) != 1 {
			continue
		}
		before, after, _ := strings.Cut(line, fence)
		startsLine := strings.Trim(before, margin) == ""
		switch {
		case strings.HasPrefix(after, "`"), !startsLine && strings.TrimSpace(after) != "":
			return markdown
		case !startsLine, open && strings.Trim(before, " \t>") != "":
			lines[i] = before + "\n" + fence + after
		}
		open = !open
	}
	if open {
		return markdown
	}
	return strings.Join(lines, "\n")
}

// quoteParser takes a line that starts with >= for no quote.
type quoteParser struct{ parser.BlockParser }

func (p quoteParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); bytes.HasPrefix(line, []byte(">=")) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

// answerParser starts a paragraph right under a quote, where CommonMark would put the answer into the quoted person's mouth.
type answerParser struct{ parser.BlockParser }

func (answerParser) CanInterruptParagraph() bool { return true }

func (p answerParser) Open(parent ast.Node, reader text.Reader, context parser.Context) (ast.Node, parser.State) {
	if !inQuote(context.LastOpenedBlock().Node) || inQuote(parent) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, context)
}

func inQuote(node ast.Node) bool {
	return node != nil && (node.Kind() == ast.KindBlockquote || inQuote(node.Parent()))
}
