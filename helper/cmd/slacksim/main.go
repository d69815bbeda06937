// Command slacksim serves a simulated Slack workspace on a loopback address
// and prints the credentials with which to try slackhand against it.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

type settings struct {
	slacksim.Options
	people, switches []string
	latency          time.Duration
	json             bool
}

func newCommand() *cobra.Command {
	var s settings
	command := &cobra.Command{
		Use:          "slacksim",
		Short:        "Serve a simulated Slack workspace until interrupted",
		Example:      "  slacksim\n  slacksim --export export.zip --latency 80ms --switch short-pages --json",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			return s.serve(command.Context(), command.OutOrStdout())
		},
	}
	flags := command.Flags()
	flags.StringVar(&s.Address, "address", "127.0.0.1:0", "loopback address to listen on; port 0 takes a free one")
	flags.StringVar(&s.Export, "export", "", "start from this Slack export, a ZIP or a folder")
	flags.StringSliceVar(&s.people, "people", []string{"alice", "bob"}, "handles to give credentials to; they join every public channel")
	flags.DurationVar(&s.latency, "latency", 0, "delay every answer by this long")
	flags.StringSliceVar(&s.switches, "switch", nil, "turn on a behaviour: "+strings.Trim(fmt.Sprint(slacksim.Switches()), "[]"))
	flags.BoolVar(&s.Enterprise, "enterprise", false, "be part of an Enterprise organisation")
	flags.BoolVar(&s.json, "json", false, "print the address and credentials as one line of JSON")
	return command
}

func (s settings) serve(ctx context.Context, out io.Writer) error {
	for _, name := range s.switches {
		if !slices.Contains(slacksim.Switches(), slacksim.Switch(name)) {
			return fmt.Errorf("there is no switch %q; --help lists them", name)
		}
		s.Switches = append(s.Switches, slacksim.Switch(name))
	}
	if len(s.people) == 0 || slices.Contains(s.people, "") {
		return fmt.Errorf("--people needs handles, such as alice,bob, and has %q", s.people)
	}
	sim, err := slacksim.New(s.Options)
	if err != nil {
		return err
	}
	defer sim.Close()
	sim.Inject(slacksim.Fault{Kind: slacksim.Latency, Delay: s.latency})
	access := s.furnish(sim)
	if s.json {
		err = json.NewEncoder(out).Encode(access)
	} else {
		_, err = io.WriteString(out, access.String())
	}
	if err == nil {
		<-ctx.Done()
	}
	return err
}

// access is all that a client needs to use the workspace.
type access struct {
	APIURL   string   `json:"api_url"`
	URL      string   `json:"url"`
	TeamID   string   `json:"team_id"`
	People   []person `json:"people"`
	BotToken string   `json:"bot_token"`
	AppToken string   `json:"app_token"`
}

type person struct {
	Handle string `json:"handle"`
	slacksim.Credentials
	UserToken string `json:"user_token"`
}

// furnish adds the people, a bot and, where the workspace lacks them, #general and #agent-hub.
func (s settings) furnish(sim *slacksim.Workspace) access {
	bot := sim.AddBot("agent")
	made := access{APIURL: sim.APIURL(), URL: sim.URL(), TeamID: sim.TeamID, BotToken: sim.BotToken(bot).Token}
	members := []string{bot}
	for _, handle := range s.people {
		id := personCalled(sim, handle)
		members = append(members, id)
		made.People = append(made.People, person{handle, sim.Session(id), sim.UserToken(id).Token})
	}
	missing := []string{"general", "agent-hub"}
	for _, c := range sim.Conversations() {
		missing = slices.DeleteFunc(missing, func(name string) bool { return name == c.Name })
		if c.Kind == message.Public {
			c.Members = append(c.Members, members...)
			sim.PutConversation(c)
		}
	}
	for _, name := range missing {
		if id := sim.AddChannel(name, members...); name == "general" {
			sim.Post(id, bot, "Welcome. This workspace is simulated, and is gone when slacksim stops.")
		}
	}
	made.AppToken = sim.AppToken(bot)
	return made
}

func personCalled(sim *slacksim.Workspace, handle string) string {
	for _, p := range sim.People() {
		if p.Handle == handle {
			return p.ID
		}
	}
	return sim.AddPerson(handle)
}

func (a access) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Simulating %s until interrupted. Give each person a terminal and a home:\n", a.URL)
	for _, p := range a.People {
		fmt.Fprintf(&text, "\n# %s (%s; OAuth user token %s)\n", p.Handle, p.UserID, p.UserToken)
		fmt.Fprintf(&text, "export SLACKHAND_API_URL=%s SLACKHAND_HOME=$(mktemp -d)\n", a.APIURL)
		fmt.Fprintf(&text, "echo '%s %s' | slackhand login --paste\n", p.Token, p.Cookie)
	}
	fmt.Fprintf(&text, "\n# the bot @agent, for the bridge\nexport SLACK_BOT_TOKEN=%s SLACK_APP_TOKEN=%s\n", a.BotToken, a.AppToken)
	return text.String()
}
