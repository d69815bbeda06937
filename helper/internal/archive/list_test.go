package archive

import (
	"encoding/json"
	"fmt"
	"testing"

	"slackhand/helper/message"
)

func TestList(t *testing.T) {
	a := open(t, t.TempDir())
	put(t, a, 0,
		post("C1", 1, "root", `"user":"U1"`),
		post("C1", 2, "reply", `"user":"U2"`, inThread(1)),
		post("C1", 3, "broadcast", `"user":"U1"`, inThread(1), `"subtype":"thread_broadcast"`),
		post("C1", 4, "orphan", inThread(0)),
		post("C1", 5, "gone", `"user":"U1"`),
		post("C2", 6, "elsewhere", `"user":"U1"`),
		post("C3", 7, "third"))
	check(t, a.MarkDeleted(t.Context(), []message.Key{{Channel: "C1", TS: second(5)}, {Channel: "C1", TS: second(9)}}, minute(1)))
	one := []string{"C1"}
	for _, test := range []struct {
		filter Filter
		want   []string
	}{
		{Filter{}, []string{"third", "elsewhere", "orphan", "broadcast", "reply", "root"}},
		{Filter{Limit: 2, OldestFirst: true}, []string{"root", "reply"}},
		{Filter{Channels: []string{"C1", "C2"}, Limit: 2}, []string{"elsewhere", "orphan"}},
		{Filter{Channels: one, HistoryOnly: true}, []string{"orphan", "broadcast", "root"}},
		{Filter{Channels: one, IncludeDeleted: true, Limit: 1}, []string{"gone"}},
		{Filter{Channels: one, Thread: second(1), OldestFirst: true}, []string{"root", "reply", "broadcast"}},
		{Filter{Thread: second(0)}, []string{"orphan"}},
		{Filter{Range: message.Range{Since: second(2), Until: second(3)}}, []string{"broadcast", "reply"}},
		{Filter{Range: message.Range{Since: second(2) + 1, Until: second(4) - 1}}, []string{"broadcast"}},
	} {
		equal(t, fmt.Sprintf("%+v", test.filter), list(t, a, test.filter), test.want)
	}

	root, _, err := a.Get(t.Context(), message.Key{Channel: "C1", TS: second(1)})
	check(t, err)
	equal(t, "replies of a root that admits to none", []any{root.ReplyCount, root.ThreadTS}, []any{2, second(1)})
	_, found, err := a.Get(t.Context(), message.Key{Channel: "C1", TS: second(9)})
	check(t, err)
	equal(t, "a deletion made a message", found, false)

	outline, err := a.Outline(t.Context(), "C1", message.Range{Until: second(2)})
	check(t, err)
	equal(t, "outline", outline, []message.Record{
		{Channel: "C1", TS: second(2), ThreadTS: second(1), User: "U2"}, {Channel: "C1", TS: second(1), User: "U1"},
	})
	stats, err := a.Stats(t.Context())
	check(t, err)
	equal(t, "stats", stats, Stats{Messages: 6, Conversations: 3, Oldest: second(1), Newest: second(7), Bytes: max(stats.Bytes, 1)})
	equal(t, "search", find(t, a, "replies OR orphan*"), []string{"orphan", "reply"})
	equal(t, "search", find(t, a, "-is:thread"), []string{"third", "elsewhere", "root"})
	equal(t, "search", texts(search(t, a, "replies OR orphan*", Search{}).Records), []string{"orphan", "reply"})
}

func TestDirectoryAndState(t *testing.T) {
	a, ctx := open(t, t.TempDir()), t.Context()
	channel := func(name string, observed int) {
		raw := `{"id":"C1","name":"` + name + `"}`
		check(t, a.PutConversations(ctx, []message.Conversation{message.ParseConversation(raw)}, minute(observed)))
	}
	channel("old", 0)
	channel("Diseño", 2)
	channel("stale", 1)
	person := message.ParsePerson(`{"id":"U1","name":"ana","profile":{"real_name":"Ana Núñez","email":"ana@example.com"}}`)
	check(t, a.PutPeople(ctx, []message.Person{person}, minute(0)))
	check(t, a.PutPeople(ctx, []message.Person{person}, minute(5)))
	check(t, a.SetState(ctx, "sync/C1", 1))
	check(t, a.SetState(ctx, "sync/C1", 2))
	check(t, a.SetState(ctx, "synd", 3))
	check(t, a.SetCache(ctx, "miss", true, minute(1)))

	for name, want := range map[string]int{"DISEÑO": 1, "old": 0, "stale": 0} {
		named, err := a.ConversationsNamed(ctx, name)
		check(t, err)
		equal(t, name, len(named), want)
	}
	for _, name := range []string{"ANA", "ana nunez", "Ana@example.com"} {
		named, err := a.PeopleNamed(ctx, name)
		check(t, err)
		equal(t, name, named, []Known[message.Person]{{person, minute(5)}})
	}
	whole, err := a.PeopleNamed(ctx, "nunez")
	check(t, err)
	byWord, err := a.PeopleWithWord(ctx, "NUNEZ")
	check(t, err)
	equal(t, "people by name and by word", []int{len(whole), len(byWord)}, []int{0, 1})
	states, err := a.States(ctx, "sync/")
	check(t, err)
	equal(t, "states", states, map[string]json.RawMessage{"sync/C1": json.RawMessage("2")})
	for at, want := range []bool{true, false} {
		var value bool
		found, err := a.Cache(ctx, "miss", &value, minute(at))
		check(t, err)
		equal(t, "cached", []bool{found, value}, []bool{want, want})
	}
}
