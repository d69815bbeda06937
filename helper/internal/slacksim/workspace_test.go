package slacksim_test

import (
	"strconv"
	"testing"

	"slackhand/helper/internal/slacksim"
)

// BenchmarkLargeWorkspace times calls among 50,000 people, 40,000 channels and 300,000 messages.
func BenchmarkLargeWorkspace(b *testing.B) {
	o := furnish(b, slacksim.Start(b))
	channels := []string{o.ops}
	for i := range 50_000 {
		person := o.sim.AddPerson("person" + strconv.Itoa(i))
		if i < 200 {
			channels = append(channels, o.sim.AddChannel("channel"+strconv.Itoa(i), person, o.ana))
		} else if i < 40_000 {
			o.sim.AddChannel("channel"+strconv.Itoa(i), person)
		}
	}
	for i := range 300_000 {
		o.sim.Post(channels[i%200], o.bob, "message number "+strconv.Itoa(i))
	}
	for _, call := range [][]string{
		{"conversations.history", "channel", o.ops, "limit", "999"},
		{"conversations.list", "limit", "999"},
		{"users.list"},
		{"client.counts"},
		{"search.messages", "query", "299999"},
		{"search.messages", "query", "message"},
	} {
		b.Run(call[0], func(b *testing.B) {
			for b.Loop() {
				o.ok(call[0], call[1:]...)
			}
		})
	}
	b.Run("edge", func(b *testing.B) {
		for b.Loop() {
			o.edge(o.sim.TeamID, "users/search", `{"query":"person49999","fuzz":1}`)
		}
	})
}
