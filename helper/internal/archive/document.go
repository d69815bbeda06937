package archive

import (
	"encoding/binary"
	"encoding/hex"
	"iter"
	"slices"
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

// documentsAtOnce makes handing documents from one goroutine to another cheap.
const documentsAtOnce = 1000

// document is a message as the index knows it.
type document struct {
	*entry
	root      message.TS // of a reply
	inHistory bool
	files     []string
	terms     string // separated by spaces
	sketch    []byte // the hashes of its first terms
}

// describer makes documents, and notes the words that the vocabulary may lack.
type describer struct {
	known    *wordSet
	fileText func(files []string) (string, error)
	newWords []string
	err      error

	// These are used again for each message.
	scratch []byte
	met     []word
}

type word struct {
	text string
	hash uint64
}

// documents yields those of entries in their order, until it sets err.
func (d *describer) documents(entries []*entry) iter.Seq[[]document] {
	return func(yield func([]document) bool) {
		for some := range slices.Chunk(entries, documentsAtOnce) {
			documents := make([]document, len(some))
			for i, e := range some {
				if documents[i], d.err = d.describe(e); d.err != nil {
					return
				}
			}
			if !yield(documents) {
				return
			}
		}
	}
}

func (d *describer) describe(e *entry) (document, error) {
	record, content := e.record(), markup.ForSearch(e.data)
	fileText, err := d.fileText(content.Files)
	if err != nil {
		return document{}, err
	}
	all := spelling{text: d.scratch[:0]}
	d.met = d.met[:0]
	for _, part := range []string{content.Text, fileText} {
		for term := range terms.Scan(part) {
			all.add(term.Text)
			d.met = append(d.met, word{term.Text, termHash(term.Text)})
		}
	}
	// In a loop of their own, these look-ups wait for memory together.
	for _, met := range d.met {
		if d.known.add(met.hash) {
			d.newWords = append(d.newWords, met.text)
		}
	}
	all.addFacets(record, content)
	d.scratch = all.text
	doc := document{entry: e, inHistory: record.InHistory(), files: content.Files, terms: string(all.text), sketch: sketchOf(d.met)}
	if record.IsReply() {
		doc.root = record.ThreadTS
	}
	return doc, nil
}

func sketchOf(words []word) []byte {
	words = words[:min(len(words), maxSketchTerms)]
	sketch := make([]byte, 0, 2*len(words))
	for _, one := range words {
		sketch = binary.LittleEndian.AppendUint16(sketch, uint16(one.hash))
	}
	return sketch
}

func (s *spelling) addFacets(record message.Record, content markup.Searchable) {
	s.add(idFacet(facetChannel, record.Channel))
	s.add(idFacet(facetUser, record.User))
	if strings.Contains(content.Text, "://") || strings.Contains(content.Text, "mailto:") {
		s.add(facetLink)
	}
	if len(content.Files) > 0 {
		s.add(facetFile)
	}
	if content.HasReactions {
		s.add(facetReaction)
	}
	if record.ThreadTS != 0 {
		s.add(facetThread)
	}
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
