package markup

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"
)

// maxLink is the greatest size of a link, which cannot be cut. A longer one is sent as text.
const maxLink = 3000

// addressStart finds where Slack may see an address: a scheme, www, or a host with a path or query.
var addressStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[a-z]*://[^\s/?#:]*|\bwww\.[\pL\pN.-]+|[\pL\pN-]+(?:\.[\pL\pN-]+)*\.\pL{2,}(?::[0-9]+)?(?:/|\?\w)`)
})

// dottedName finds what may be a host on its own, or else a file's name or a version.
var dottedName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN-]+(?:\.[a-zA-Z0-9-]+)+`) })

var defanger = strings.NewReplacer("://", "[:]//", ".", "[.]")

// Defang writes addresses as https[:]//example[.]com, of which Slack makes no link.
func Defang(text string) string {
	return dottedName().ReplaceAllStringFunc(addressStart().ReplaceAllStringFunc(text, defanger.Replace), func(name string) string {
		for _, label := range strings.Split(strings.ToLower(name), ".")[1:] {
			if _, isDomain := publicsuffix.PublicSuffix("x." + label); isDomain {
				return defanger.Replace(name)
			}
		}
		return name
	})
}

// Addresses returns what Slack may take for an address in plain text.
func Addresses(text string) (found []string) {
	for {
		at := addressStart().FindStringIndex(text)
		if at == nil {
			return found
		}
		end := at[0] + max(addressLength(text[at[0]:]), 1)
		found, text = append(found, text[at[0]:end]), text[end:]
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
