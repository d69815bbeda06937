package archive

import (
	"slices"
	"strings"
	"unicode/utf8"

	"slackhand/helper/internal/archive/terms"
)

// maxCompletions is how many words a prefix may stand for. Naming them lets
// FTS5 stop at the newest matches, whereas its own prefix search reads them all,
// unless the prefix has one or two characters.
const maxCompletions = 64

// compile turns a search into an FTS5 expression and a way to rank its matches.
// Only terms reach the expression, and they hold no quote.
func (x *index) compile(s Search) (string, ranker, error) {
	var rank ranker
	var required []string
	for _, group := range s.Query.required {
		var either []string
		for _, one := range group {
			expression, forms, err := x.expand(one, s.Mentions[one.mention])
			if err != nil {
				return "", ranker{}, err
			}
			either = append(either, expression)
			rank.add(one.terms, forms)
		}
		required = append(required, anyOf(either...))
	}
	in, notIn, err := x.shorterList(s.Channels)
	if err != nil {
		return "", ranker{}, err
	}
	excluded := []string{anyFacet(facetChannel, slices.Concat(s.NotChannels, notIn)), anyFacet(facetUser, s.NotUsers)}
	for _, one := range s.Query.excluded {
		expression, _, err := x.expand(one, s.Mentions[one.mention])
		if err != nil {
			return "", ranker{}, err
		}
		excluded = append(excluded, expression)
	}
	match := allOf(append(required, anyFacet(facetChannel, in), anyFacet(facetUser, s.Users))...)
	if match == "" {
		match = quote(facetMark) + "*" // every message has a facet
	}
	if unwanted := anyOf(excluded...); unwanted != "" {
		match += " NOT " + unwanted
	}
	return match, rank, nil
}

// shorterList names conversations, or else all the others if those are fewer,
// since each one that a query names costs a search of the index.
func (x *index) shorterList(channels []string) (in, notIn []string, err error) {
	const few = 8
	if len(channels) <= few {
		return channels, nil, nil
	}
	others, err := column[string](x.db, `SELECT id FROM channels WHERE id NOT IN (SELECT value FROM json_each(?)) LIMIT ?`, jsonList(channels), len(channels))
	if len(others) == len(channels) {
		return channels, nil, err
	}
	return nil, others, err
}

// expand returns an atom's expression, and the other words that match its last term.
func (x *index) expand(one atom, personID string) (expression string, forms []string, err error) {
	if one.facet != "" {
		return quote(one.facet), nil, nil
	}
	head, last := one.terms[:len(one.terms)-1], one.terms[len(one.terms)-1]
	either := []string{phrase(head, last)}
	switch {
	case one.stemmed:
		forms, err = x.formsOf(last)
	case one.prefix && utf8.RuneCountInString(last) == 1:
		either = []string{phrasePrefix(head, last)}
	case one.prefix:
		if forms, err = x.completions(last, maxCompletions+1); len(forms) > maxCompletions {
			either, forms = append(either, phrasePrefix(head, last)), commonWordsBeginning(last)
		}
	}
	forms = slices.DeleteFunc(forms, func(form string) bool { return form == last })
	for _, form := range forms {
		either = append(either, phrase(head, form))
	}
	for term := range terms.Scan(personID) {
		either, forms = append(either, phrase(nil, term.Text)), append(forms, term.Text)
	}
	return anyOf(either...), forms, err
}

func quote(text string) string { return `"` + text + `"` }

func anyFacet(facet string, ids []string) string {
	either := make([]string, len(ids))
	for i, id := range ids {
		either[i] = quote(idFacet(facet, id))
	}
	return anyOf(either...)
}

func anyOf(expressions ...string) string { return join(expressions, " OR ") }

func allOf(expressions ...string) string { return join(expressions, " AND ") }

func join(expressions []string, operator string) string {
	expressions = slices.DeleteFunc(expressions, func(expression string) bool { return expression == "" })
	if len(expressions) == 0 {
		return ""
	}
	return "(" + strings.Join(expressions, operator) + ")"
}
