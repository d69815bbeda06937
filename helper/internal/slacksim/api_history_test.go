package slacksim_test

import (
	"testing"

	"github.com/slack-go/slack"

	"slackhand/helper/internal/slacksim"
)

func TestSmoke(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	ops := sim.AddChannel("ops", ana)
	root := sim.Post(ops, ana, "one")
	sim.Add(slacksim.Message{Channel: ops, Thread: root, Raw: `{"text":"two words","bot_id":"B1"}`})
	sim.React(ops, root, ana, "eyes")
	client := slack.New(sim.UserToken(ana).Token, slack.OptionAPIURL(sim.APIURL()))
	history, err := client.GetConversationHistory(&slack.GetConversationHistoryParameters{ChannelID: ops})
	if err != nil || len(history.Messages) != 1 || history.Messages[0].ReplyCount != 1 {
		t.Fatal(history, err)
	}
	found, err := client.SearchMessages("word in:#ops", slack.NewSearchParameters())
	if err != nil || found.Total != 1 {
		t.Fatal(found, err)
	}
}
