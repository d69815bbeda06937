package workspace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"slackhand/helper/internal/config"
	"slackhand/helper/internal/demo"
	"slackhand/helper/internal/team"
	"slackhand/helper/workspace"
)

// demoHome is a folder in which `slackhand demo` has run. A real program leaves Options.Home empty.
func demoHome() string {
	home, err := os.MkdirTemp("", "slackhand")
	check(err)
	teams := team.NewRegistry(config.PathsUnder(home), os.Getenv)
	_, err = demo.Run(context.Background(), teams)
	check(err)
	check(teams.Close())
	return home
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_Search() {
	home := demoHome()
	defer os.RemoveAll(home)
	client, err := workspace.Open(workspace.Options{Home: home})
	check(err)
	defer client.Close()

	page, err := client.Search(context.Background(), workspace.SearchRequest{Query: "postmortem from:@dara"})
	check(err)
	for _, m := range page.Messages {
		fmt.Printf("#%s %s: %s\n", m.ChannelName, m.UserName, m.Text)
	}
	// Output: #incident dara: Who writes the postmortem?
}

// A program can outwait Slack's rate limits, and follow the cursors to the end.
func ExampleClient_Read() {
	home := demoHome()
	defer os.RemoveAll(home)
	client, err := workspace.Open(workspace.Options{Home: home, Wait: 10 * time.Minute})
	check(err)
	defer client.Close()

	request := workspace.ReadRequest{Targets: []string{"#operations"}, Threads: true, Paging: workspace.Paging{Limit: 2}}
	for {
		page, err := client.Read(context.Background(), request)
		check(err)
		fmt.Println(len(page.Messages), "from the", page.Source)
		if request.Cursor = page.NextCursor; request.Cursor == "" {
			break
		}
	}
	// Output:
	// 2 from the archive
	// 6 from the archive
	// 1 from the archive
}
