package slacksim

import (
	"maps"
	"slices"
	"strings"
)

func (r *request) edgeUsersInfo() (object, error) {
	found, missing := r.peopleJSON(slices.Sorted(maps.Keys(r.json("updated_ids").Map())))
	return object{"results": found, "failed_ids": missing}, nil
}

func (r *request) edgeUsersSearch() (object, error) {
	found := suggest(r, r.personOrder, func(p *person) []string { return []string{p.Handle, p.DisplayName, p.RealName, p.Email} })
	return object{"results": each(found, r.personJSON)}, nil
}

func (r *request) edgeChannelsSearch() (object, error) {
	found := suggest(r, r.conversationOrder, func(c *conversation) []string {
		if c.Kind.IsDirect() || !c.visibleTo(r.user) {
			return nil
		}
		return []string{c.Name}
	})
	answer := object{"results": each(found, r.conversationJSON)}
	if r.flag("check_membership") {
		joined := slices.DeleteFunc(found, func(c *conversation) bool { return c.seats[r.user] == nil })
		answer["member_channels"] = each(joined, func(c *conversation) string { return c.ID })
	}
	return answer, nil
}

// suggest ranks as a type-ahead does: the exact name, names that begin with the
// query, names with all its words and, with fuzz, names one slip away.
func suggest[T any](r *request, all []T, names func(T) []string) []T {
	query, fuzzy := strings.ToLower(r.arg("query")), r.flag("fuzz")
	words := strings.Fields(query)
	const noMatch = 4
	rank := func(name string) int {
		switch {
		case name == "":
			return noMatch
		case name == query:
			return 0
		case strings.HasPrefix(name, query):
			return 1
		case !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) }):
			return 2
		case fuzzy && len(query) > 2 && oneSlipApart(name, query):
			return 3
		}
		return noMatch
	}
	var ranked [noMatch][]T
	for _, item := range all {
		best := noMatch
		for _, name := range names(item) {
			best = min(best, rank(strings.ToLower(name)))
		}
		if best < noMatch {
			ranked[best] = append(ranked[best], item)
		}
	}
	found := slices.Concat(ranked[:]...)
	return found[:min(len(found), r.number("count", 25, 100))]
}

// oneSlipApart reports whether one letter was added, lost or changed, or two were swapped.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
