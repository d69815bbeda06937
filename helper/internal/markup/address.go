package markup

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"slackhand/helper/internal/plaintext"
)

// maxLink is the greatest size of a link, which cannot be cut. A longer one is sent as text.
const maxLink = 3000

// addressStart finds where Slack may see an address: a scheme, www, or a host with a path or query.
var addressStart = plaintext.Pattern(`(?i)[a-z]*://[^\s/?#:]*|\bwww\.[\pL\pN.-]+|[\pL\pN-]+(?:\.[\pL\pN-]+)*\.\pL{2,}(?::[0-9]+)?(?:/|\?\w)`)

// dottedName finds what may be a host on its own, or else a file's name or a version.
var dottedName = plaintext.Pattern(`[\pL\pN-]+(?:\.[a-zA-Z0-9-]+)+`)

var defanger = strings.NewReplacer("://", "[:]//", ".", "[.]")

// Defang writes addresses as https[:]//example[.]com, of which Slack makes no link.
func Defang(text string) string {
	var out strings.Builder
	written := 0
	for start, word := range suspectWords(text) {
		out.WriteString(text[written:start])
		out.WriteString(dottedName().ReplaceAllStringFunc(addressStart().ReplaceAllStringFunc(word, defanger.Replace), defangHost))
		written = start + len(word)
	}
	return out.String() + text[written:]
}

func defangHost(name string) string {
	if isHost(name) {
		return defanger.Replace(name)
	}
	return name
}

func isHost(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), ".")[1:], func(label string) bool {
		_, isDomain := publicsuffix.PublicSuffix("x." + label)
		return isDomain
	})
}

// Hosts returns the bare names in text of which Slack may make links, such as data.example.com.
func Hosts(text string) (found []string) {
	for _, word := range suspectWords(text) {
		var pieces []string
		for _, address := range Addresses(word) {
			before, after, _ := strings.Cut(word, address)
			pieces, word = append(pieces, before), after
		}
		word = strings.Join(append(pieces, word), " ")
		for _, at := range dottedName().FindAllStringIndex(word, -1) {
			inEmail := lastRune(word[:at[0]]) == '@' || firstRune(word[at[1]:]) == '@'
			if name := word[at[0]:at[1]]; isHost(name) && !inEmail {
				found = append(found, name)
			}
		}
	}
	return distinct(found)
}

// Addresses returns what has the plain look of an address in text.
func Addresses(text string) (found []string) {
	for _, word := range suspectWords(text) {
		for at := addressStart().FindStringIndex(word); at != nil; at = addressStart().FindStringIndex(word) {
			end := at[0] + max(addressLength(word[at[0]:]), 1)
			found, word = append(found, word[at[0]:end]), word[end:]
		}
	}
	return found
}

// suspectWords spares the slow patterns all words that cannot hold an address. It gives each with its offset.
func suspectWords(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start < len(text); {
			word := text[start:]
			if end := strings.IndexAny(word, " \n"); end >= 0 {
				word = word[:end]
			}
			if (strings.Contains(word, "://") || strings.Contains(strings.TrimRight(word, "."), ".")) && !yield(start, word) {
				return
			}
			start += len(word) + 1
		}
	}
}

func isAddress(target string) bool {
	scheme, rest, _ := strings.Cut(strings.ToLower(target), ":")
	switch scheme {
	case "http", "https", "ftp", "slack":
		return len(rest) > 2 && strings.HasPrefix(rest, "//")
	case "mailto", "tel":
		return rest != ""
	}
	return false
}

// addressLength is how much of text belongs to the address that it starts
// with: not the sentence's punctuation, nor a bracket that opened before it.
func addressLength(text string) int {
	depth := 0
	end := strings.IndexFunc(text, func(char rune) bool {
		switch char {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		return depth < 0 || unicode.IsSpace(char) || strings.ContainsRune("<>\"`|", char) || char >= utf8.RuneSelf && unicode.IsPunct(char)
	})
	if end < 0 {
		end = len(text)
	}
	return len(strings.TrimRight(text[:end], `?!.,:;*_~'\`))
}
