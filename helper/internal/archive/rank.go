package archive

import "encoding/binary"

// The ranking is BM25 without its weights for rare words, which would cost a
// pass over every match. So a score depends on the message alone, and a cursor
// stays true while the archive grows.
const (
	saturation    = 1.2  // how soon repeating a word stops counting
	lengthWeight  = 0.75 // how much a long message is held back
	usualTerms    = 20   // in a message
	otherForm     = 0.7  // the worth of deployed in a search for deploy
	neighbourGain = 0.5  // for words that follow each other as in the query
	scoreScale    = 1000
)

// ranker scores messages by their sketches.
type ranker struct {
	terms int
	uses  map[uint16][]use
}

// use is what a word counts towards.
type use struct {
	term   int
	weight float64
}

// add appends a query's terms, and the other forms of the last.
func (r *ranker) add(terms, forms []string) {
	if r.uses == nil {
		r.uses = map[uint16][]use{}
	}
	for _, term := range terms {
		r.count(term, use{r.terms, 1})
		r.terms++
	}
	for _, form := range forms {
		r.count(form, use{r.terms - 1, otherForm})
	}
}

func (r *ranker) count(word string, towards use) {
	hash := uint16(termHash(word))
	r.uses[hash] = append(r.uses[hash], towards)
}

func (r *ranker) score(sketch []byte) int64 {
	counts := make([]float64, r.terms)
	follows := make([]bool, r.terms)
	var before []use
	for at := 0; at+1 < len(sketch); at += 2 {
		uses := r.uses[binary.LittleEndian.Uint16(sketch[at:])]
		for _, this := range uses {
			counts[this.term] += this.weight
			for _, previous := range before {
				follows[this.term] = follows[this.term] || previous.term == this.term-1
			}
		}
		before = uses
	}
	damping := saturation * (1 - lengthWeight + lengthWeight*float64(len(sketch)/2)/usualTerms)
	var score float64
	for term, count := range counts {
		score += count * (saturation + 1) / (count + damping)
		if follows[term] {
			score += neighbourGain
		}
	}
	return int64(score * scoreScale)
}
