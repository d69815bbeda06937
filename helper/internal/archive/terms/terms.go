// Package terms cuts text into the terms that search compares. Messages and
// queries go through the same function, so they cannot disagree.
package terms

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxBytes cuts what is no word any more, such as encoded data.
const maxBytes = 128

// Term is a folded word, a symbol, or a piece of text without spaces. Such
// text gives each pair of neighbouring characters, and then its last one, so
// that every character begins a term.
type Term struct {
	Text   string
	Offset int // where it begins in the text, in bytes; approximate within a pair
}

type class int

const (
	separator class = iota
	letter
	unspaced // Chinese, Japanese, Korean, Thai and their like
	symbol   // an emoji or a sign that is a term by itself
	mark     // belongs to what comes before it
)

func classify(r rune) class {
	switch {
	case r < utf8.RuneSelf:
		if isAlphanumeric(byte(r)) {
			return letter
		}
		return separator
	case unicode.IsMark(r) || isIgnorable(r):
		return mark
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		if r != utf8.RuneError && unicode.In(r, unicode.So, unicode.Sc) {
			return symbol
		}
		return separator
	case r >= 0xE00 && (strings.ContainsRune("ーｰﾞﾟ〆", r) || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspaced
	}
	return letter
}

func isAlphanumeric(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 }

// isIgnorable is true of accents, Hebrew and Arabic vowel points, and
// invisible characters other than the space of no width.
func isIgnorable(r rune) bool {
	return r >= 0x300 && r <= 0x36F ||
		r >= 0x591 && r <= 0x670 && unicode.Is(unicode.Mn, r) ||
		r != '\u200b' && unicode.In(r, unicode.Cf, unicode.Variation_Selector)
}

// Scan yields the terms of a text in order.
func Scan(text string) iter.Seq[Term] {
	return func(yield func(Term) bool) {
		for start, end := 0, 0; start < len(text); start = end {
			// Most text is words in lower case between spaces.
			for end = start; end < len(text) && text[end]-'a' < 26; {
				end++
			}
			if end > start && end-start <= maxBytes && end < len(text) && text[end] == ' ' {
				if !yield(Term{text[start:end], start}) {
					return
				}
				end++
				continue
			}
			var kind class
			kind, end = run(text, start)
			switch kind {
			case letter:
				if end-start == 1 {
					end += len(languageSuffix(text[end:]))
				}
				if word := foldWord(text[start:end]); word != "" && !yield(Term{word, start}) {
					return
				}
			case symbol:
				if !yield(Term{text[start:end], start}) {
					return
				}
			case unspaced:
				folded := foldWord(text[start:end])
				for at, r := range folded {
					next := at + utf8.RuneLen(r)
					_, size := utf8.DecodeRuneInString(folded[next:])
					if !yield(Term{folded[at : next+size], min(start+at, end-1)}) {
						return
					}
				}
			case separator, mark:
			}
		}
	}
}

// run finds the end of the characters of one class that begin at start.
func run(text string, start int) (kind class, end int) {
	r, size := utf8.DecodeRuneInString(text[start:])
	kind, end = classify(r), start+size
	for end < len(text) && (kind == letter || kind == unspaced) {
		if kind == letter && isAlphanumeric(text[end]) {
			end++
			continue
		}
		r, size = utf8.DecodeRuneInString(text[end:])
		if next := classify(r); next != kind && next != mark {
			break
		}
		end += size
	}
	return kind, end
}

// languageSuffix returns the signs that make C++ and C# other words than C.
func languageSuffix(rest string) string {
	switch {
	case strings.HasPrefix(rest, "++"):
		return "++"
	case strings.HasPrefix(rest, "#") && (len(rest) == 1 || !isAlphanumeric(rest[1])):
		return "#"
	}
	return ""
}

// foldWord also drops the punctuation that folding makes of signs such as ⑴.
func foldWord(word string) string {
	if isASCII(word) {
		return strings.ToLower(word[:min(len(word), maxBytes)])
	}
	word = strings.Map(func(r rune) rune {
		if r != '+' && r != '#' && classify(r) == separator {
			return -1
		}
		return r
	}, Fold(word))
	if len(word) > maxBytes && !IsUnspaced(word) {
		return strings.ToValidUTF8(word[:maxBytes], "")
	}
	return word
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// plainLetters spells the letters that Unicode does not take apart.
var plainLetters = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", 'ς': "σ",
}

// Fold removes the differences of case, accent and width.
func Fold(text string) string {
	var folded strings.Builder
	for _, r := range norm.NFKD.String(text) {
		r = unicode.ToLower(r)
		if plain, found := plainLetters[r]; found {
			folded.WriteString(plain)
		} else if !isIgnorable(r) {
			folded.WriteRune(r)
		}
	}
	return norm.NFC.String(folded.String())
}

// IsUnspaced reports whether a term is a piece of text without spaces.
func IsUnspaced(term string) bool {
	r, _ := utf8.DecodeRuneInString(term)
	return classify(r) == unspaced
}

// Stem returns what the English forms of a term share. Other terms stay as they are.
func Stem(term string) string {
	if strings.ContainsFunc(term, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return term
	}
	env := snowballstem.NewEnv(term)
	english.Stem(env)
	return env.Current()
}
