package archive

import (
	"database/sql"

	"slackhand/helper/internal/archive/terms"
)

// wordSet holds the hashes of words that the vocabulary has, to spare a writer
// most visits to it. A bulk load asks it for every word, and a map is too slow.
type wordSet struct {
	slots []uint64
	count int
}

// add reports whether a hash is new. A set that has filled up starts again.
func (s *wordSet) add(hash uint64) bool {
	const size = 1 << 18
	if s.slots == nil || s.count > size*3/4 {
		*s = wordSet{slots: make([]uint64, size)}
	}
	for at := hash % size; ; at = (at + 1) % size {
		switch s.slots[at] {
		case 0:
			s.slots[at], s.count = hash, s.count+1
			return true
		case hash:
			return false
		}
	}
}

func addWords(tx *sql.Tx, words []string) error {
	return execEach(tx, `INSERT OR IGNORE INTO vocabulary VALUES (?1, nullif(?2, ?1))`, words,
		func(word string) []any { return []any{word, terms.Stem(word)} })
}

// formsOf returns the stored words that have a word's stem.
func (x *index) formsOf(word string) ([]string, error) {
	return column[string](x.db, `SELECT word FROM vocabulary WHERE stem = ?1
		UNION ALL SELECT word FROM vocabulary WHERE word = ?1 AND stem IS NULL`, terms.Stem(word))
}

// completions returns stored words that begin with a prefix.
func (x *index) completions(prefix string, limit int) ([]string, error) {
	return column[string](x.db, `SELECT word FROM vocabulary WHERE word >= ?1 AND word < ?1 || x'ff' LIMIT ?2`, prefix, limit)
}
