package slacksim

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/message"
)

type test func(hit) bool

// query is a search in Slack's syntax.
type query struct {
	in      []*conversation // any of them; a name that is unknown gives nil
	clauses [][]test        // each needs one of its tests to pass
}

var queryTerm = regexp.MustCompile(`-?"[^"]*"?|\S+`)

func (r *request) parseQuery(text string) query {
	var q query
	var authors []test
	alternative := false
	for _, term := range queryTerm.FindAllString(text, -1) {
		if term == "OR" && len(q.clauses) > 0 {
			alternative = true
			continue
		}
		term, negated := strings.CutPrefix(term, "-")
		passes := r.termTest(term)
		switch {
		case negated:
			q.clauses = append(q.clauses, []test{func(h hit) bool { return !passes(h) }})
		case strings.HasPrefix(term, "in:"):
			q.in = append(q.in, r.searchedConversation(term[len("in:"):]))
		case strings.HasPrefix(term, "from:"):
			authors = append(authors, passes)
		case alternative:
			q.clauses[len(q.clauses)-1] = append(q.clauses[len(q.clauses)-1], passes)
		default:
			q.clauses = append(q.clauses, []test{passes})
		}
		alternative = false
	}
	if authors != nil {
		q.clauses = slices.Insert(q.clauses, 0, authors)
	}
	return q
}

func (q query) covers(c *conversation) bool { return q.in == nil || slices.Contains(q.in, c) }

func (q query) matches(h hit) bool {
	for _, clause := range q.clauses {
		if !slices.ContainsFunc(clause, func(passes test) bool { return passes(h) }) {
			return false
		}
	}
	return true
}

func (r *request) termTest(term string) test {
	switch term {
	case "has:link":
		return func(h hit) bool { return strings.Contains(h.text, "<http") }
	case "has:file", "has:reaction":
		return func(h hit) bool { return gjson.Get(h.raw, term[len("has:"):]+"s.0").Exists() }
	case "is:thread":
		return func(h hit) bool { return h.thread != 0 || len(h.replies) > 0 }
	case "is:saved":
		return func(h hit) bool { return slices.Contains(r.people[r.user].saved, h) }
	case "is:dm":
		return func(h hit) bool { return h.in.Kind.IsDirect() }
	}
	switch modifier, value, _ := strings.Cut(term, ":"); {
	case value == "":
	case modifier == "in":
		c := r.searchedConversation(value)
		return func(h hit) bool { return h.in == c }
	case modifier == "from", modifier == "to", modifier == "with":
		return personTest(modifier, r.searchedPerson(value))
	case modifier == "before", modifier == "after", modifier == "on":
		return r.dayTest(modifier, value)
	}
	if strings.HasPrefix(term, "@") || strings.HasPrefix(term, "<@") {
		if id := r.searchedPerson(term); r.people[id] != nil {
			return func(h hit) bool { return slices.Contains(mentionedIDs(h.text), id) }
		}
	}
	words, prefix := strings.CutSuffix(strings.ToLower(strings.Trim(term, `"`)), "*")
	return func(h hit) bool { return hasWords(h.searchable(), words, prefix) }
}

func personTest(modifier, id string) test {
	return func(h hit) bool {
		inDM := h.in.Kind.IsDirect() && h.in.seats[id] != nil
		switch modifier {
		case "from":
			return h.user == id
		case "to":
			return inDM && h.user != id
		default:
			return inDM || h.in.root(h.post).followers[id] != 0
		}
	}
}

// dayTest reads the day in the searcher's time zone. Both before and after leave it out.
func (r *request) dayTest(modifier, value string) test {
	zone, err := time.LoadLocation(r.people[r.user].TimeZone)
	if err != nil {
		zone = time.UTC
	}
	day, err := time.ParseInLocation(time.DateOnly, value, zone)
	start, end := message.At(day), message.At(day.AddDate(0, 0, 1))
	return func(h hit) bool {
		return err == nil && (modifier == "before" && h.ts < start || modifier == "after" && h.ts >= end ||
			modifier == "on" && h.ts >= start && h.ts < end)
	}
}

// searchedPerson reads "me", "@handle", "handle", an ID or "<@ID>". It returns what it cannot resolve.
func (r *request) searchedPerson(value string) string {
	name, _, _ := strings.Cut(strings.Trim(value, "<@>"), "|")
	if name == "me" {
		return r.user
	}
	if r.people[name] == nil {
		if p := r.personNamed(name); p != nil {
			return p.ID
		}
	}
	return name
}

func (r *request) searchedConversation(value string) *conversation {
	if strings.HasPrefix(strings.TrimPrefix(value, "<"), "@") {
		return r.conversationKeys[membersKey([]string{r.user, r.searchedPerson(value)})]
	}
	name, _, _ := strings.Cut(strings.Trim(value, "<#>"), "|")
	if c := r.conversations[name]; c != nil {
		return c
	}
	if at := slices.IndexFunc(r.conversationOrder, func(c *conversation) bool { return c.Name == name }); at >= 0 {
		return r.conversationOrder[at]
	}
	return nil
}

var unescaper = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")

func (p *post) searchable() string {
	if p.words == "" {
		parts := []string{p.text}
		for _, name := range []string{"blocks", "attachments", "files"} {
			walkStrings(gjson.Get(p.raw, name), func(key, value string) {
				if key == "text" || key == "title" || key == "pretext" || key == "value" || name == "files" && key == "name" {
					parts = append(parts, value)
				}
			})
		}
		p.words = strings.ToLower(unescaper.Replace(strings.Join(parts, "\n")))
	}
	return p.words
}

// walkStrings visits every string in a JSON value, with the key that it is under.
func walkStrings(value gjson.Result, visit func(key, value string)) {
	if value.Type != gjson.JSON {
		return
	}
	value.ForEach(func(key, child gjson.Result) bool {
		if child.Type == gjson.String {
			visit(key.Str, child.Str)
		}
		walkStrings(child, visit)
		return true
	})
}

// hasWords finds whole words, give or take an English ending. Only ASCII has word boundaries here.
func hasWords(text, words string, prefix bool) bool {
	if words == "" {
		return true
	}
	for offset := 0; ; offset++ {
		at := strings.Index(text[offset:], words)
		if at < 0 {
			return false
		}
		offset += at
		start := offset + len(words)
		end := start
		for end < len(text) && isAlphanumeric(text[end-1]) && isAlphanumeric(text[end]) {
			end++
		}
		begins := offset == 0 || !isAlphanumeric(text[offset-1]) || !isAlphanumeric(words[0])
		if begins && (prefix || slices.Contains([]string{"", "s", "es", "ed", "ing"}, text[start:end])) {
			return true
		}
	}
}

func isAlphanumeric(c byte) bool { return c >= 'a' && c <= 'z' || c >= '0' && c <= '9' }
