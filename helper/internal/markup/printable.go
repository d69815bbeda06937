package markup

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable spells out what could steer a terminal or hide from a reader:
// control characters, bidi overrides, tags and other invisible characters.
// Newlines, tabs, and the joiners and selectors that scripts and emoji need stay.
func Printable(text string) string {
	var out strings.Builder
	written, previous := 0, ' '
	for i := 0; i < len(text); {
		char, size := utf8.DecodeRuneInString(text[i:])
		var shown string
		switch {
		case char >= ' ' && char <= '~' || char == '\n' || char == '\t':
		case char == '\r' && strings.HasPrefix(text[i+1:], "\n"):
			shown, size = "\n", 2
		case char == '🏴':
			size = flagSize(text[i:])
		case size == 1:
			shown = fmt.Sprintf(`\x%02x`, text[i])
		case isInvisible(char, previous):
			shown = fmt.Sprintf(`\u{%x}`, char)
		}
		if shown != "" {
			out.WriteString(text[written:i] + shown)
			written = i + size
		}
		i, previous = i+size, char
	}
	if written == 0 {
		return text
	}
	return out.String() + text[written:]
}

// OneLine is Printable for a name or an excerpt, which may not start a line of its own.
func OneLine(text string) string { return Printable(strings.Join(strings.Fields(text), " ")) }

func isInvisible(char, previous rune) bool {
	switch {
	case unicode.Is(unicode.Join_Control, char):
		return previous < utf8.RuneSelf || unicode.Is(unicode.Join_Control, previous)
	case unicode.Is(unicode.Variation_Selector, char):
		isKeycap := char == '\ufe0f' && strings.ContainsRune("#*0123456789", previous)
		return previous < utf8.RuneSelf && !isKeycap || unicode.In(previous, unicode.Variation_Selector, unicode.Join_Control)
	}
	return unicode.In(char, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, char)
}

// flagSize takes in the tags of the three flags that are written with them.
func flagSize(text string) int {
	const tagOffset, cancelTag = 0xe0000, "\U000e007f"
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		flag := "🏴" + strings.Map(func(letter rune) rune { return letter + tagOffset }, region) + cancelTag
		if strings.HasPrefix(text, flag) {
			return len(flag)
		}
	}
	return len("🏴")
}
