package archive

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/internal/markup"
	"slackhand/helper/message"
)

// Facets are terms that stand for what a message is and not for what it says.
// They begin with a sign that no word has.
const (
	facetMark     = "_"
	facetLink     = "_link"
	facetFile     = "_file"
	facetReaction = "_reaction"
	facetThread   = "_thread"
	facetChannel  = "_c"
	facetUser     = "_u"
)

// maxSketchTerms is how much of a message counts towards its rank.
const maxSketchTerms = 400

// document is a message as search knows it.
type document struct {
	terms  string // separated by spaces
	sketch []byte // the hashes of its first terms
}

// describe makes a message's document, and tells the vocabulary of each word.
func describe(record message.Record, fileText string, meet func(word string)) document {
	text := markup.SearchText(record.Raw)
	var all strings.Builder
	all.Grow(len(text) + len(fileText) + 64)
	sketch := make([]byte, 0, min(len(text)/2, 2*maxSketchTerms))
	for _, part := range []string{text, fileText} {
		for term := range terms.Scan(part) {
			all.WriteString(term.Text)
			all.WriteByte(' ')
			if len(sketch) < 2*maxSketchTerms {
				sketch = binary.LittleEndian.AppendUint16(sketch, termHash(term.Text))
			}
			meet(term.Text)
		}
	}
	all.WriteString(idFacet(facetChannel, record.Channel) + " " + idFacet(facetUser, record.User))
	if strings.Contains(text, "://") || strings.Contains(text, "mailto:") {
		all.WriteString(" " + facetLink)
	}
	if len(fileIDs(record.Raw)) > 0 {
		all.WriteString(" " + facetFile)
	}
	if strings.Contains(record.Raw, `"reactions"`) && gjson.Get(record.Raw, "reactions.0").Exists() {
		all.WriteString(" " + facetReaction)
	}
	if record.ThreadTS != 0 {
		all.WriteString(" " + facetThread)
	}
	return document{all.String(), sketch}
}

// idFacet spells out an ID that the tokenizer would cut or fold.
func idFacet(facet, id string) string {
	if !isPlainID(id) {
		return facet + facetMark + hex.EncodeToString([]byte(id))
	}
	return facet + id
}

// termHash is FNV-1a, folded to 16 bits. A collision can only shift a rank.
func termHash(term string) uint16 {
	hash := uint32(2166136261)
	for i := range len(term) {
		hash = (hash ^ uint32(term[i])) * 16777619
	}
	return uint16(hash ^ hash>>16)
}
