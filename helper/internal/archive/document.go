package archive

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// Facets are terms that stand for what a message is and not for what it says.
// They begin with a sign that no word has, doubled so that they share their indexed prefixes.
const (
	facetMark     = "__"
	facetLink     = facetMark + "link"
	facetFile     = facetMark + "file"
	facetReaction = facetMark + "reaction"
	facetThread   = facetMark + "thread"
	facetChannel  = facetMark + "c"
	facetUser     = facetMark + "u"
)

// maxSketchTerms is how much of a message counts towards its rank.
const maxSketchTerms = 400

// document is a message as search knows it.
type document struct {
	terms  string // separated by spaces
	sketch []byte // the hashes of its first terms
}

type word struct {
	text string
	hash uint64
}

// describe makes a message's document, and notes the words that the vocabulary may lack.
func (b *batch) describe(record message.Record, content markup.Searchable, fileText string) document {
	all := spelling{text: b.scratch[:0]}
	b.met = b.met[:0]
	for _, part := range []string{content.Text, fileText} {
		for term := range terms.Scan(part) {
			all.add(term.Text)
			b.met = append(b.met, word{term.Text, termHash(term.Text)})
		}
	}
	// In a loop of their own, these look-ups wait for memory together.
	for _, met := range b.met {
		if b.index.knownWords.add(met.hash) {
			b.words = append(b.words, met.text)
		}
	}
	sketch := make([]byte, 0, 2*min(len(b.met), maxSketchTerms))
	for _, met := range b.met[:cap(sketch)/2] {
		sketch = binary.LittleEndian.AppendUint16(sketch, uint16(met.hash))
	}
	all.add(idFacet(facetChannel, record.Channel))
	all.add(idFacet(facetUser, record.User))
	if strings.Contains(content.Text, "://") || strings.Contains(content.Text, "mailto:") {
		all.add(facetLink)
	}
	if len(content.Files) > 0 {
		all.add(facetFile)
	}
	if content.HasReactions {
		all.add(facetReaction)
	}
	if record.ThreadTS != 0 {
		all.add(facetThread)
	}
	b.scratch = all.text
	return document{string(all.text), sketch}
}

// idFacet spells out an ID that the tokenizer would cut or fold.
func idFacet(facet, id string) string {
	if !isPlainID(id) {
		return facet + facetMark + hex.EncodeToString([]byte(id))
	}
	return facet + id
}

// termHash is FNV-1a. A sketch keeps 16 bits of it, where a collision can only shift a rank.
func termHash(term string) uint64 {
	hash := uint64(14695981039346656037)
	for i := range len(term) {
		hash = (hash ^ uint64(term[i])) * 1099511628211
	}
	return hash ^ hash>>32
}
