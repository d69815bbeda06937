package archive

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"slackhand/helper/internal/archive/terms"
)

// Snippet returns text if it has at most maxRunes characters. Otherwise it
// returns that many around the most matches, with … where it cuts.
func (q Query) Snippet(text string, maxRunes int) string {
	runes := []rune(text)
	if len(runes) <= maxRunes {
		return text
	}
	room := max(maxRunes-2, 1)
	lead := room / 4
	anchor := densest(q.locate(text), room-lead)
	start := max(min(anchor-lead, len(runes)-room), 0)
	end := start + room
	// Cut at a space where one is near.
	near := min(lead, 15)
	if at := slices.IndexFunc(runes[start:start+near], unicode.IsSpace); start > 0 && at >= 0 {
		start += at
	}
	for at := end; end < len(runes) && at > end-near; at-- {
		if unicode.IsSpace(runes[at]) {
			end = at
			break
		}
	}
	snippet := strings.TrimSpace(string(runes[start:end]))
	if start > 0 {
		snippet = "…" + snippet
	}
	if end < len(runes) {
		snippet += "…"
	}
	return snippet
}

// sighting is a place where one of a query's atoms matches.
type sighting struct{ at, atom int }

// locate returns the matches in a text, in order and by character.
func (q Query) locate(text string) (sightings []sighting) {
	atoms := slices.Concat(q.required...)
	found := slices.Collect(terms.Scan(text))
	offset, characters := 0, 0
	for i, term := range found {
		for number, one := range atoms {
			if one.begins(found[i:]) {
				characters += utf8.RuneCountInString(text[offset:term.Offset])
				offset = term.Offset
				sightings = append(sightings, sighting{characters, number})
			}
		}
	}
	return sightings
}

// begins reports whether the atom matches at the start of some terms.
func (a atom) begins(found []terms.Term) bool {
	if len(a.terms) == 0 || len(a.terms) > len(found) {
		return false
	}
	for i, want := range a.terms {
		got := found[i].Text
		matches := got == want || a.prefix && i == len(a.terms)-1 && strings.HasPrefix(got, want) ||
			a.stemmed && got[0] == want[0] && terms.Stem(got) == terms.Stem(want)
		if !matches {
			return false
		}
	}
	return true
}

// densest returns the first place from which the most different atoms lie within width.
func densest(sightings []sighting, width int) (place int) {
	within := map[int]int{}
	most, end := 0, 0
	for _, from := range sightings {
		for ; end < len(sightings) && sightings[end].at < from.at+width; end++ {
			within[sightings[end].atom]++
		}
		if len(within) > most {
			most, place = len(within), from.at
		}
		if within[from.atom]--; within[from.atom] == 0 {
			delete(within, from.atom)
		}
	}
	return place
}
