package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type style uint8

const (
	bold style = 1 << iota
	italic
	strike
	code
)

// styles go from the outermost to the innermost.
var styles = [...]struct {
	style                  style
	name, markdown, mrkdwn string
}{{bold, "bold", "**", "*"}, {italic, "italic", "_", "_"}, {strike, "strike", "~~", "~"}, {code, "code", "`", "`"}}

type dialect uint8

const (
	asMarkdown dialect = iota
	asMrkdwn
)

// run is a stretch of text in one style.
type run struct {
	text  string
	style style
}

// styled writes runs with their marks, leaving out the styles that are already open.
func styled(runs []run, open style, form dialect) string {
	if len(runs) == 1 && runs[0].style&^open == 0 {
		return runs[0].text
	}
	var out strings.Builder
	for len(runs) > 0 {
		widest, length := widestStyle(runs, open)
		if length == 0 {
			out.WriteString(runs[0].text)
			runs = runs[1:]
			continue
		}
		chosen := styles[widest]
		inner := styled(runs[:length], open|chosen.style, form)
		runs = runs[length:]
		switch {
		case form == asMrkdwn:
			out.WriteString(wrap(inner, chosen.mrkdwn))
		case chosen.style == code:
			out.WriteString(codeSpan(inner))
		case chosen.style == italic && touchesWord(out.String(), inner, runs):
			out.WriteString(wrap(inner, "*")) // an underscore within a word is no emphasis
		default:
			out.WriteString(wrap(inner, chosen.markdown))
		}
	}
	return out.String()
}

// widestStyle picks the style of the first run that lasts longest. Code holds no other style.
func widestStyle(runs []run, open style) (widest, length int) {
	for i, candidate := range styles {
		count := 0
		for count < len(runs) && runs[count].style&^open&candidate.style != 0 &&
			(candidate.style != code || runs[count].style&^open == code) {
			count++
		}
		if count > length {
			widest, length = i, count
		}
	}
	return widest, length
}

func touchesWord(before, inner string, after []run) bool {
	return isWord(lastRune(before)) && !unicode.IsSpace(firstRune(inner)) ||
		len(after) > 0 && isWord(firstRune(after[0].text)) && !unicode.IsSpace(lastRune(inner))
}

// wrap keeps spaces outside the marks, where Markdown and mrkdwn want them.
func wrap(text, mark string) string {
	core := strings.TrimSpace(text)
	if core == "" {
		return text
	}
	before, after, _ := strings.Cut(text, core)
	return before + mark + core + mark + after
}

func codeSpan(text string) string {
	if text == "" {
		return ""
	}
	mark := backticks(text, 1)
	if text[0] == '`' || text[len(text)-1] == '`' {
		text = " " + text + " "
	}
	return mark + text + mark
}

func fenced(text, language string) string {
	fence := backticks(text, 3)
	return fence + language + "\n" + text + "\n" + fence
}

// backticks returns a mark that is longer than any row of backticks in text.
func backticks(text string, length int) string {
	row := 0
	for i := range len(text) {
		if row++; text[i] != '`' {
			row = 0
		}
		length = max(length, row+1)
	}
	return strings.Repeat("`", length)
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// firstRune and lastRune take the edge of a text for a space.
func firstRune(text string) rune {
	if text == "" {
		return ' '
	}
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	if text == "" {
		return ' '
	}
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}
