// Package nearest finds the names that a mistyped or vague one may have meant.
package nearest

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"
)

// Closest returns the known name that is most like typed, however unlike that is.
func Closest(typed string, known []string) string {
	if like := Names(typed, known, 1); len(like) > 0 {
		return like[0]
	}
	return slices.MinFunc(known, func(a, b string) int {
		return levenshtein.ComputeDistance(typed, a) - levenshtein.ComputeDistance(typed, b)
	})
}

// Names returns up to limit of the known names that are like typed, best first.
func Names(typed string, known []string, limit int) []string {
	like := Rank(typed, known, func(name string) []string { return []string{name} })
	return like[:min(limit, len(like))]
}

// Rank returns the items that have a name like typed, best first.
func Rank[T any](typed string, items []T, names func(T) []string) []T {
	type scored struct {
		item     T
		distance int
	}
	typed = normal(typed)
	var like []scored
	for _, item := range items {
		best := unlike
		for _, name := range names(item) {
			best = min(best, distance(typed, normal(name)))
		}
		if best < unlike {
			like = append(like, scored{item, best})
		}
	}
	slices.SortStableFunc(like, func(a, b scored) int { return cmp.Compare(a.distance, b.distance) })
	ranked := make([]T, len(like))
	for i, entry := range like {
		ranked[i] = entry.item
	}
	return ranked
}

// Distances come in bands, so that any prefix beats any typo.
const (
	prefix = 1000 * iota
	allWords
	typo
	typoInWord
	letters
	unlike
)

func distance(typed, name string) int {
	if typed == "" || name == "" {
		return unlike
	}
	extra := min(max(len(name)-len(typed), 0), 999)
	tolerated := min(len([]rune(typed))/4+1, 3)
	isTypo := func(word string) bool { return len(typed) > 2 && levenshtein.ComputeDistance(typed, word) <= tolerated }
	switch {
	case strings.HasPrefix(name, typed):
		return prefix + extra
	case !slices.ContainsFunc(strings.Fields(typed), func(word string) bool { return !strings.Contains(name, word) }):
		return allWords + extra
	case extra <= 3*tolerated && isTypo(name):
		return typo + levenshtein.ComputeDistance(typed, name)
	case len(typed) > 3 && slices.ContainsFunc(strings.Fields(name), isTypo):
		return typoInWord + extra
	case len(typed) > 2 && typed[0] == name[0] && abbreviates(typed, name):
		return letters + extra
	}
	return unlike
}

// abbreviates reports whether name has typed's letters in order, as operations has ops.
func abbreviates(typed, name string) bool {
	for _, letter := range typed {
		var found bool
		if _, name, found = strings.Cut(name, string(letter)); !found {
			return false
		}
	}
	return true
}

var separators = strings.NewReplacer("-", " ", "_", " ", ".", " ", "#", "", "@", "")

func normal(name string) string {
	withoutAccents := func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return unicode.ToLower(r)
	}
	return strings.TrimSpace(separators.Replace(strings.Map(withoutAccents, norm.NFD.String(name))))
}
