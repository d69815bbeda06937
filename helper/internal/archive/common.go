package archive

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// The commonest English words are in so many messages that a phrase of them
// would have to read most of the index. So they are indexed in pairs, as Chinese
// is: a word is its initial and a sign, followed by the next word's sign if that
// is common too. The word alone is then a prefix of two characters, which has an index.
const commonWords = `a about all an and are as at be but by can do for from get has have he i if in is it just like
	me my no not now of on one or out s should so t that the then there they think this to up was we what when will with would you`

// commonSigns gives each common word an accent, which no folded term has.
var commonSigns = sync.OnceValue(func() map[string]string {
	signs := map[string]string{}
	for i, word := range strings.Fields(commonWords) {
		signs[word] = string(rune('\u0300' + i))
	}
	return signs
})

// spelling writes terms as the text index holds them, separated by spaces.
type spelling struct {
	text        []byte
	afterCommon bool
}

func (s *spelling) add(term string) {
	const longestCommon = 6
	var sign string
	if len(term) <= longestCommon {
		sign = commonSigns()[term]
	}
	if s.afterCommon {
		s.text = append(s.text, sign...)
	}
	if s.afterCommon = sign != ""; s.afterCommon {
		term = term[:1]
	}
	s.text = append(append(append(s.text, ' '), term...), sign...)
}

// phrase returns the FTS5 expression for some words followed by one more.
func phrase(head []string, last string) string {
	var s spelling
	for _, term := range head {
		s.add(term)
	}
	inPair := s.afterCommon
	switch s.add(last); {
	case !s.afterCommon:
		return quote(string(s.text))
	case inPair:
		return quote(string(s.text[:bytes.LastIndexByte(s.text, ' ')]))
	}
	return quote(string(s.text)) + "*"
}

// phrasePrefix is phrase for a last word that begins with prefix. Only a prefix
// of one letter takes in the common words.
func phrasePrefix(head []string, prefix string) string {
	var s spelling
	for _, term := range head {
		s.add(term)
	}
	if s.afterCommon {
		return quote(string(s.text)) + "* + " + quote(prefix) + "*"
	}
	return quote(string(s.text)+" "+prefix) + "*"
}

func commonWordsBeginning(prefix string) []string {
	return slices.DeleteFunc(strings.Fields(commonWords), func(word string) bool { return !strings.HasPrefix(word, prefix) })
}
