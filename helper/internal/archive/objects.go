package archive

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/message"
)

// Known is a conversation or a person, with the time at which Slack last gave it.
type Known[T any] struct {
	Value T
	Seen  time.Time
}

// PutConversations stores conversations by their Raw, unless newer ones are stored.
func (a *Archive) PutConversations(ctx context.Context, conversations []message.Conversation, observed time.Time) error {
	return putObjects(ctx, a, kindConversation, conversations, observed, func(c message.Conversation) (string, string) { return c.ID, c.Raw })
}

// PutPeople stores people by their Raw, unless newer ones are stored.
func (a *Archive) PutPeople(ctx context.Context, people []message.Person, observed time.Time) error {
	return putObjects(ctx, a, kindPerson, people, observed, func(p message.Person) (string, string) { return p.ID, p.Raw })
}

// Conversation returns the conversation with an ID.
func (a *Archive) Conversation(ctx context.Context, id string) (Known[message.Conversation], bool, error) {
	return first(known(ctx, a, message.ParseConversation, byID, kindConversation, id))
}

// Person returns the person with an ID.
func (a *Archive) Person(ctx context.Context, id string) (Known[message.Person], bool, error) {
	return first(known(ctx, a, message.ParsePerson, byID, kindPerson, id))
}

// ConversationsNamed returns the conversations with a name, whatever its case and accents.
func (a *Archive) ConversationsNamed(ctx context.Context, name string) ([]Known[message.Conversation], error) {
	return known(ctx, a, message.ParseConversation, byName, kindConversation, terms.Fold(name))
}

// PeopleNamed returns the people with a handle, display name, real name or
// email address, whatever its case and accents.
func (a *Archive) PeopleNamed(ctx context.Context, name string) ([]Known[message.Person], error) {
	return known(ctx, a, message.ParsePerson, byName, kindPerson, terms.Fold(name))
}

// PeopleWithWord returns the people who have a word, such as a first name, in
// their display name or real name, whatever its case and accents.
func (a *Archive) PeopleWithWord(ctx context.Context, word string) ([]Known[message.Person], error) {
	return known(ctx, a, message.ParsePerson, byName, kindPerson, wordMark+terms.Fold(word))
}

// wordMark sets the words of names apart from whole names.
const wordMark = "\t"

// Conversations returns every stored conversation, by ID.
func (a *Archive) Conversations(ctx context.Context) ([]Known[message.Conversation], error) {
	return known(ctx, a, message.ParseConversation, byKind, kindConversation)
}

// People returns every stored person, by ID.
func (a *Archive) People(ctx context.Context) ([]Known[message.Person], error) {
	return known(ctx, a, message.ParsePerson, byKind, kindPerson)
}

// The ways to choose objects.
const (
	byKind   = `kind = ?1`
	byID     = `kind = ?1 AND id = ?2`
	byIDs    = `kind = ?1 AND id IN (SELECT value FROM json_each(?2))`
	byPrefix = `kind = ?1 AND id >= ?2 AND id < ?2 || x'ff'`
	byName   = `kind = ?1 AND id IN (SELECT id FROM names WHERE kind = ?1 AND name = ?2)`
)

func (x *index) objects(where string, args ...any) ([]entry, error) {
	return collect(x.db, func(e *entry) []any { return []any{&e.kind, &e.id, (*int64)(&e.observed), &e.data} },
		`SELECT kind, id, observed, data FROM objects WHERE `+where+` ORDER BY id`, args...)
}

func known[T any](ctx context.Context, a *Archive, parse func(string) T, where string, args ...any) ([]Known[T], error) {
	entries, err := read(ctx, a, func(x *index) ([]entry, error) { return x.objects(where, args...) })
	var all []Known[T]
	for _, e := range entries {
		all = append(all, Known[T]{parse(e.data), e.observed.Time()})
	}
	return all, err
}

func first[T any](all []T, err error) (one T, found bool, _ error) {
	if len(all) == 0 {
		return one, false, err
	}
	return all[0], true, nil
}

func putObjects[T any](ctx context.Context, a *Archive, kind string, values []T, observed time.Time, parts func(T) (id, raw string)) error {
	if len(values) == 0 {
		return nil
	}
	seen := make(map[string]entry, len(values))
	for _, value := range values {
		id, raw := parts(value)
		data, err := Storable(raw)
		if err != nil {
			return err
		}
		if id == "" {
			return fault.New(fault.Invalid, "a %s has no ID", kind)
		}
		seen[id] = entry{kind: kind, id: id, observed: stamp(observed), data: data}
	}
	return a.update(ctx, func(x *index) error { return x.storeObjects(kind, seen) })
}

// storeObjects logs the objects that changed. Slack moves counters and read
// marks in them all the time, and those reach only the index.
func (x *index) storeObjects(kind string, seen map[string]entry) error {
	ids := slices.Sorted(maps.Keys(seen))
	entries, err := x.objects(byIDs, kind, jsonList(ids))
	if err != nil {
		return err
	}
	stored := make(map[string]entry, len(entries))
	for _, e := range entries {
		stored[e.id] = e
	}
	var changed, confirmed []entry
	for _, id := range ids {
		switch old, found := stored[id]; {
		case old.observed > seen[id].observed:
		case found && sameObject(old, seen[id]):
			confirmed = append(confirmed, seen[id])
		default:
			changed = append(changed, seen[id])
		}
	}
	if err := x.commit(changed); err != nil {
		return err
	}
	return x.transact(func(tx *sql.Tx) error {
		return execEach(tx, `UPDATE objects SET observed = ?, data = ? WHERE kind = ? AND id = ?`, confirmed,
			func(e entry) []any { return []any{e.observed, e.data, e.kind, e.id} })
	})
}

func (e entry) isObject() bool {
	return e.kind == kindConversation || e.kind == kindPerson || e.kind == kindState || e.kind == kindPurged
}

func sameObject(a, b entry) bool {
	return a.data == b.data || (a.kind == kindPerson || a.kind == kindConversation) && a.summary() == b.summary()
}

// summary is the part of a conversation or person whose change is worth logging.
func (e entry) summary() any {
	if e.kind == kindPerson {
		person := message.ParsePerson(e.data)
		person.Raw = ""
		return person
	}
	conversation := message.ParseConversation(e.data)
	conversation.Raw = gjson.Get(e.data, "members").Raw
	return conversation
}

func applyObject(tx *sql.Tx, e entry) error {
	if _, err := tx.Exec(`INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?)`, e.kind, e.id, e.observed, e.data); err != nil {
		return err
	}
	var names []string
	switch e.kind {
	case kindConversation:
		names = []string{message.ParseConversation(e.data).Name}
	case kindPerson:
		person := message.ParsePerson(e.data)
		names = []string{person.Handle, person.DisplayName, person.RealName, person.Email}
		for word := range strings.FieldsSeq(person.DisplayName + " " + person.RealName) {
			names = append(names, wordMark+word)
		}
	default:
		return nil
	}
	for i, name := range names {
		names[i] = terms.Fold(name)
	}
	if _, err := tx.Exec(`DELETE FROM names WHERE kind = ? AND id = ?`, e.kind, e.id); err != nil {
		return err
	}
	_, err := tx.Exec(`INSERT OR IGNORE INTO names SELECT ?, value, ? FROM json_each(?) WHERE value != ''`, e.kind, e.id, jsonList(names))
	return err
}
