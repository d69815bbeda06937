package markup

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// markParser corrects where CommonMark lets a mark open and close. It would take the
// stars out of 2*3*4 and src/*.go lib/*.go, and leave them in **注意：**これは.
type markParser struct{ parser.InlineParser }

func (p markParser) Parse(parent ast.Node, block text.Reader, context parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	line, _ := block.PeekLine()
	mark, ok := p.InlineParser.Parse(parent, block, context).(*parser.Delimiter)
	if !ok {
		return nil
	}
	rest := line[mark.Length:]
	after := firstRune(util.BytesToReadOnlyString(rest))
	switch {
	case mark.Char == '_':
		mark.CanOpen = mark.CanOpen && (mark.Length != 2 || !isDunder(before, rest))
	case mark.Length == 1:
		inWord := isASCIIWord
		if mark.Char == '~' { // of a range, 1~5, or at a sentence's end in Korean
			inWord = isWord
		}
		mark.CanOpen = mark.CanOpen && !inWord(before) && !strings.ContainsRune(`/\.=)`, before) && !strings.ContainsRune("./),", after)
		mark.CanClose = mark.CanClose && !inWord(after) && !strings.ContainsRune("/(", before)
	case before == '/' && after == '/':
		mark.CanOpen, mark.CanClose = false, false
	case isASCIIWord(before) && unicode.IsDigit(after): // a power
		mark.CanOpen = false
	default:
		mark.CanOpen = mark.CanOpen || isUnspaced(before) && !unicode.IsSpace(after)
		mark.CanClose = mark.CanClose || before == ':' || isUnspaced(after) && !unicode.IsSpace(before) && isOpen(mark)
	}
	return mark
}

// isOpen reports whether the mark before this one could start what this one ends.
func isOpen(mark *parser.Delimiter) bool {
	previous := mark.PreviousDelimiter
	return previous != nil && previous.Char == mark.Char && previous.CanOpen
}

const dunders = " init main name file doc all version str repr eq hash len iter next call new del enter exit dict class slots " +
	"getattr setattr getitem setitem future pycache tests mocks snapshots proto "

// isDunder tells __init__ from __bold__ by what follows the first two underscores.
func isDunder(before rune, rest []byte) bool {
	const longest = 40
	name, after, closed := bytes.Cut(rest[:min(len(rest), longest)], []byte("__"))
	if !closed || bytes.ContainsRune(name, ' ') {
		return false
	}
	return strings.Contains(dunders, " "+string(name)+" ") || before == '.' || before == '/' ||
		bytes.HasPrefix(after, []byte("(")) || bytes.HasPrefix(after, []byte("/")) || bytes.HasPrefix(after, []byte(".py"))
}
