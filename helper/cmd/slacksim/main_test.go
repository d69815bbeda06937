package main

import (
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/slack-go/slack"
)

func TestPrintedCredentialsLetTwoPeopleTalk(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	command := newCommand()
	command.SetArgs([]string{"--json", "--switch", "search-lags", "--latency", "1ms"})
	command.SetOut(out)
	done := make(chan error)
	go func() { done <- command.ExecuteContext(ctx) }()
	defer func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}()

	var got access
	if err := json.NewDecoder(printed).Decode(&got); err != nil {
		t.Fatal(err)
	}
	alice := slack.New(got.People[0].UserToken, slack.OptionAPIURL(got.APIURL))
	bob := slack.New(got.People[1].UserToken, slack.OptionAPIURL(got.APIURL))
	channel, _, err := alice.PostMessage("#agent-hub", slack.MsgOptionText("hello", true))
	if err != nil {
		t.Fatal(err)
	}
	history, err := bob.GetConversationHistory(&slack.GetConversationHistoryParameters{ChannelID: channel})
	if err != nil || len(history.Messages) != 1 || history.Messages[0].User != got.People[0].UserID {
		t.Errorf("bob read %+v, %v", history, err)
	}
	if line := got.People[1].Token + " " + got.People[1].Cookie + "' | slackhand login --paste"; !strings.Contains(got.String(), line) {
		t.Errorf("no way for bob to sign in:\n%s", got)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for flag, want := range map[string]string{
		"--switch=short":       `no switch "short"`,
		"--address=:0":         "not a loopback address",
		"--export=missing.zip": "missing.zip",
		"--people=":            "needs handles",
	} {
		command := newCommand()
		command.SetArgs([]string{flag})
		command.SetErr(io.Discard)
		if err := command.Execute(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", flag, err, want)
		}
	}
}
