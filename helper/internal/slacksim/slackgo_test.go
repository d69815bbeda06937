package slacksim_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack"

	"slackhand/helper/internal/slacksim"
)

// These tests use slack-go, a client that was written against the real Slack.

func (o office) slackGo() *slack.Client {
	return slack.New(o.sim.UserToken(o.ana).Token, slack.OptionAPIURL(o.sim.APIURL()))
}

func TestSlackGoReadsTheDirectory(t *testing.T) {
	o := newOffice(t)
	api := o.slackGo()
	bot := o.sim.AddBot("bot")
	cleo := o.sim.PutPerson(slacksim.Person{Handle: "cleo", Fields: map[string]string{"Desk": "4b"}})
	o.sim.AddGroup("oncall", o.bob)
	o.sim.AddGroupDM(o.ana, o.bob, cleo)
	o.sim.AddEmoji("ship", "alias:rocket")

	equal(t, value(api.AuthTest()).UserID, o.ana)
	equal(t, value(api.GetTeamInfo()).Domain, "acme")
	equal(t, len(value(api.GetUsers(slack.GetUsersOptionLimit(3)))), 4)
	equal(t, value(api.GetUserInfo(o.bob)).Profile.Email, "bob@example.com")
	equal(t, value(api.GetUserByEmail("Bob@example.com")).ID, o.bob)
	equal(t, value(api.GetBotInfo(slack.GetBotInfoParameters{Bot: o.sim.Person(bot).BotID})).UserID, bot)
	equal(t, value(api.GetUserGroups(slack.GetUserGroupsOptionIncludeUsers(true)))[0].Users, []string{o.bob})
	equal(t, value(api.GetEmoji()), map[string]string{"ship": "alias:rocket"})
	field := value(api.GetTeamProfile()).Fields[0]
	profile := value(api.GetUserProfile(&slack.GetUserProfileParameters{UserID: cleo}))
	equal(t, []string{field.Label, profile.FieldsMap()[field.ID].Value}, []string{"Desk", "4b"})

	public, _, err := api.GetConversations(&slack.GetConversationsParameters{})
	equal(t, []any{len(public), public[0].IsMember, err}, []any{1, true, nil})
	groups, _, err := api.GetConversationsForUser(&slack.GetConversationsForUserParameters{Types: []string{"mpim"}})
	equal(t, []any{groups[0].Name, err}, []any{"mpdm-ana--bob--cleo-1", nil})
	members, _, err := api.GetUsersInConversation(&slack.GetUsersInConversationParameters{ChannelID: o.ops})
	equal(t, []any{members, err}, []any{[]string{o.ana, o.bob}, nil})
}

func TestSlackGoWritesAndReadsBack(t *testing.T) {
	o := newOffice(t)
	api := o.slackGo()
	channel := value(api.CreateConversation(slack.CreateConversationParams{ChannelName: "new", IsPrivate: true})).ID
	value(api.InviteUsersToConversation(channel, o.bob))
	equal(t, o.sim.Conversation(channel).Members, []string{o.ana, o.bob})
	dm, _, _, err := api.OpenConversation(&slack.OpenConversationParameters{Users: []string{o.bob}, ReturnIM: true})
	equal(t, []any{dm.User, err}, []any{o.bob, nil})

	_, root, err := api.PostMessage(channel, slack.MsgOptionText("a < b", true))
	equal(t, err, nil)
	_, _, _, err = api.UpdateMessage(channel, root, slack.MsgOptionText("a > b", true))
	equal(t, err, nil)
	equal(t, api.AddReaction("eyes", slack.NewRefToMessage(channel, root)), nil)
	uploaded := value(api.UploadFile(slack.UploadFileParameters{
		Filename: "a.txt", FileSize: 5, Reader: strings.NewReader("hello"), Channel: channel, ThreadTimestamp: root,
	}))
	equal(t, len(o.sim.Messages(channel)), 2)

	thread, _, _, err := api.GetConversationReplies(&slack.GetConversationRepliesParameters{ChannelID: channel, Timestamp: root})
	equal(t, []any{thread[0].Text, thread[0].Edited.User, thread[0].Reactions[0].Name, thread[1].Files[0].ID, err},
		[]any{"a &gt; b", o.ana, "eyes", uploaded.ID, nil})
	var content strings.Builder
	equal(t, api.GetFile(thread[1].Files[0].URLPrivate, &content), nil)
	equal(t, content.String(), "hello")
	equal(t, value(api.SearchMessages("a.txt in:new", slack.NewSearchParameters())).Matches[0].Timestamp, thread[1].Timestamp)

	_, _, err = api.DeleteMessage(channel, root)
	equal(t, err, nil)
	equal(t, value(api.GetConversationHistory(&slack.GetConversationHistoryParameters{ChannelID: channel})).Messages[0].SubType, "tombstone")

	canvas := value(api.CreateCanvas("Plan", slack.DocumentContent{Type: "markdown", Markdown: "# One"}))
	equal(t, o.sim.Canvas(canvas), "# One")
}

func TestSlackGoSeesTheRateLimit(t *testing.T) {
	o := newOffice(t)
	o.sim.Inject(slacksim.Fault{Kind: slacksim.RateLimit, RetryAfter: 3 * time.Second})
	_, err := o.slackGo().AuthTest()
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); !ok || limited.RetryAfter != 3*time.Second {
		t.Errorf("got %v", err)
	}
}
