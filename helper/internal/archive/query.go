package archive

import (
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/message"
)

// Limits on a query.
const (
	maxQueryBytes = 2000
	maxQueryTerms = 200
)

// Query is a search in Slack's syntax. Names are as typed: the caller resolves them.
type Query struct {
	In, NotIn     []string      // conversations, with their # or @
	From, NotFrom []string      // people, without the @
	Mentions      []string      // the @names among the words, without the @
	Range         message.Range // from before:, after:, on: and during:

	required [][]atom // a message matches one atom of each group
	excluded []atom
}

// atom is a word, a phrase or a has: or is: filter.
type atom struct {
	typed   string   // as Slack's own search takes it
	terms   []string // that must follow each other
	stemmed bool     // other forms of the one term match too
	prefix  bool     // the last term need only begin a word
	mention string   // the name of a person, whose mentions match too
	facet   string
}

// token is a piece of a query between spaces.
type token struct {
	key, text               string // key is a filter's, such as "in"
	negated, quoted, prefix bool
}

func (t token) isOperator(name string) bool { return t == token{text: name} }

var (
	filterKeys = []string{"in", "from", "before", "after", "on", "during", "has", "is"}
	facetOf    = map[string]string{
		"has:link": facetLink, "has:file": facetFile, "has:reaction": facetReaction, "is:thread": facetThread,
	}
)

// ParseQuery reads a query. Days are those of now's time zone. Whatever is not
// Slack's syntax is text to search for.
func ParseQuery(text string, now time.Time) (Query, error) {
	if len(text) > maxQueryBytes {
		return Query{}, invalidQuery("the query is longer than %d bytes", maxQueryBytes).Then("search for its most telling words")
	}
	var query Query
	tokens := tokenize(strings.ToValidUTF8(text, " "))
	for i := 0; i < len(tokens); i++ {
		group := []token{tokens[i]}
		for ; i+2 < len(tokens) && tokens[i+1].isOperator("OR"); i += 2 {
			group = append(group, tokens[i+2])
		}
		if len(group) == 1 && group[0].isOperator("AND") && i > 0 && i < len(tokens)-1 {
			continue
		}
		if err := query.addGroup(group, now); err != nil {
			return Query{}, err
		}
	}
	count := 0
	for _, one := range append(slices.Concat(query.required...), query.excluded...) {
		count += max(len(one.terms), 1)
	}
	if count > maxQueryTerms {
		return Query{}, invalidQuery("the query has more than %d words", maxQueryTerms).Then("search for its most telling words")
	}
	if count+len(query.In)+len(query.NotIn)+len(query.From)+len(query.NotFrom) == 0 && query.Range == (message.Range{}) {
		return Query{}, invalidQuery("the query has no word to search for").Then("give a word, or a filter such as in:#general")
	}
	return query, nil
}

func invalidQuery(format string, args ...any) *fault.Error {
	return fault.New(fault.Invalid, format, args...)
}

func isQuote(r rune) bool { return strings.ContainsRune(`"“”„`, r) }

func isGap(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func tokenize(rest string) (tokens []token) {
	for rest = strings.TrimLeftFunc(rest, isGap); rest != ""; rest = strings.TrimLeftFunc(rest, isGap) {
		var t token
		// A dash before a space or another dash, as in --force, is text.
		if next, _ := utf8.DecodeRuneInString(rest[1:]); len(rest) > 1 && rest[0] == '-' && next != '-' && !isGap(next) {
			t.negated, rest = true, rest[1:]
		}
		if key, value, found := strings.Cut(rest, ":"); found && slices.Contains(filterKeys, strings.ToLower(key)) {
			// "in: #general" is a slip, but "failed in: production" is a sentence.
			if spaced := strings.TrimLeftFunc(value, isGap); spaced != "" && (spaced == value || strings.ContainsAny(spaced[:1], "#@")) {
				t.key, rest = strings.ToLower(key), spaced
			}
		}
		if after, found := strings.CutPrefix(rest, "@\""); found && t.key != "" {
			rest = "\"@" + after
		}
		ends := isGap
		if r, size := utf8.DecodeRuneInString(rest); isQuote(r) {
			t.quoted, ends, rest = true, isQuote, rest[size:]
		}
		if t.text = rest; strings.ContainsFunc(rest, ends) {
			t.text = rest[:strings.IndexFunc(rest, ends)]
		}
		rest = rest[len(t.text):]
		if _, size := utf8.DecodeRuneInString(rest); t.quoted {
			rest, t.prefix = strings.CutPrefix(rest[size:], "*")
		}
		// Stars on both sides are Slack's bold.
		t.prefix = t.prefix || strings.HasSuffix(strings.TrimRight(t.text, ")"), "*") && !strings.HasPrefix(t.text, "*")
		tokens = append(tokens, t)
	}
	return tokens
}

// addGroup adds one token, or several that OR joins.
func (q *Query) addGroup(group []token, now time.Time) error {
	var either []atom
	for _, t := range group {
		isAtom := t.key == "" || t.key == "has" || t.key == "is"
		// Several in: or from: filters already mean any of them.
		joinable := isAtom || (t.key == "in" || t.key == "from") && !slices.ContainsFunc(group, func(o token) bool { return o.key != t.key })
		if len(group) > 1 && (t.negated || !joinable) {
			return invalidQuery("OR joins words, phrases, or filters of one kind, but no dates and nothing negated").Then("search twice")
		}
		if !isAtom {
			if err := q.addFilter(t, now); err != nil {
				return err
			}
			continue
		}
		one, err := newAtom(t)
		if err != nil {
			return err
		}
		if one.mention != "" && !slices.Contains(q.Mentions, one.mention) {
			q.Mentions = append(q.Mentions, one.mention)
		}
		switch {
		case len(one.terms) == 0 && one.facet == "":
		case t.negated:
			q.excluded = append(q.excluded, one)
		default:
			either = append(either, one)
		}
	}
	if len(either) > 0 {
		q.required = append(q.required, either)
	}
	return nil
}

func (q *Query) addFilter(t token, now time.Time) error {
	value := strings.TrimRight(message.Trim(t.text), ",")
	if strings.Trim(value, "#@") == "" {
		return invalidQuery("%s: has no value", t.key).Then("write it as in:#general, from:@name or after:2026-10-20")
	}
	switch {
	case t.key == "in" && t.negated:
		q.NotIn = append(q.NotIn, value)
	case t.key == "in":
		q.In = append(q.In, value)
	case t.key == "from" && t.negated:
		q.NotFrom = append(q.NotFrom, personName(value))
	case t.key == "from":
		q.From = append(q.From, personName(value))
	case t.negated:
		return invalidQuery("%s: cannot be negated", t.key).Then("use before: or after:")
	default:
		span, err := message.ParseTime(value, now)
		if err != nil {
			return invalidQuery("%s: %w", t.key, err)
		}
		// As in Slack, before: and after: leave out the day that they name.
		switch t.key {
		case "before":
			span = message.Range{Until: max(span.Since-1, 1)}
		case "after":
			span = message.Range{Since: span.Until + 1}
		}
		if q.Range = q.Range.Intersect(span); q.Range.IsEmpty() {
			return invalidQuery("the query's dates leave no time between them").Then("before: and after: leave out the day that they name; use on: for one day")
		}
	}
	return nil
}

// personName reads @name and Slack's own <@U1|name>.
func personName(text string) string {
	if inner, found := strings.CutPrefix(text, "<@"); found {
		text, _, _ = strings.Cut(strings.TrimSuffix(inner, ">"), "|")
	}
	return strings.TrimPrefix(text, "@")
}

func newAtom(t token) (atom, error) {
	if t.key != "" {
		typed := t.key + ":" + strings.TrimSuffix(strings.ToLower(t.text), "s")
		if facetOf[typed] == "" {
			return atom{}, invalidQuery("%s:%s is not a filter", t.key, t.text).
				Suggest("has:link", "has:file", "has:reaction", "is:thread").Then("put it in quotes to search for the text")
		}
		return atom{typed: typed, facet: facetOf[typed]}, nil
	}
	one := atom{typed: t.text, prefix: t.prefix}
	if !t.quoted && (strings.HasPrefix(t.text, "@") || strings.HasPrefix(t.text, "<@")) {
		one.mention = strings.TrimRight(personName(t.text), ",.:;!?")
		t.text = one.mention
	}
	if t.quoted || strings.ContainsFunc(one.typed, isQuote) {
		one.typed = `"` + strings.Join(strings.FieldsFunc(one.typed, isQuote), " ") + `"`
	}
	for term := range terms.Scan(t.text) {
		one.terms = append(one.terms, term.Text)
	}
	last := len(one.terms) - 1
	switch {
	case last < 0:
		return atom{}, nil
	case !terms.IsUnspaced(one.terms[last]):
		one.stemmed = last == 0 && !t.quoted && !t.prefix
	case last > 0 && utf8.RuneCountInString(one.terms[last-1]) == 2 && strings.HasSuffix(one.terms[last-1], one.terms[last]):
		// The text may go on where the query ends, and the last pair holds this character.
		one.terms, one.prefix = one.terms[:last], false
	default:
		one.prefix = true
	}
	return one, nil
}

// Slack returns the words, phrases, has: and is: for Slack's own search. The
// caller adds conversations, people and dates.
func (q Query) Slack() string {
	var parts []string
	for _, group := range q.required {
		either := make([]string, len(group))
		for i, one := range group {
			either[i] = one.typed
		}
		parts = append(parts, strings.Join(either, " OR "))
	}
	for _, one := range q.excluded {
		parts = append(parts, "-"+one.typed)
	}
	return strings.Join(parts, " ")
}
