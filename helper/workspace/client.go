package workspace

import (
	"cmp"
	"context"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// DefaultWait leaves time to answer within the 45 seconds that agents allow a tool.
const DefaultWait = 35 * time.Second

// Client runs operations on the workspaces that this machine is signed in to or
// has imported. It is safe for concurrent use.
type Client struct {
	teams *team.Registry
	wait  time.Duration
}

// Options say where a Client finds its workspaces, and how patient it is.
type Options struct {
	// Home is a folder laid out as SLACKHAND_HOME. Empty means the places that the slackhand command uses.
	Home string
	// Wait is how long one operation may wait for Slack and its rate limits
	// before it returns what it has, with a cursor. Zero means DefaultWait.
	Wait time.Duration
}

// Open returns a client. It calls nobody and opens no archive until an operation needs it.
func Open(options Options) (*Client, error) {
	paths := config.PathsUnder(options.Home)
	if options.Home == "" {
		var err error
		if paths, err = config.FindPaths(os.Getenv); err != nil {
			return nil, err
		}
	}
	return &Client{teams: team.NewRegistry(paths, os.Getenv), wait: cmp.Or(options.Wait, DefaultWait)}, nil
}

// Over returns a client on workspaces that slackhand's own commands have opened. Other programs call Open.
func Over(teams *team.Registry) *Client { return &Client{teams: teams, wait: DefaultWait} }

// Close closes the archives.
func (c *Client) Close() error { return c.teams.Close() }

// begin starts an operation's wait budget. The archive is not bound by it.
func (c *Client) begin(ctx context.Context) context.Context {
	return slack.WaitUntil(ctx, time.Now().Add(c.wait))
}

func (c *Client) parseRange(since, until string) (message.Range, error) {
	span, err := message.ParseRange(since, until, c.teams.Now())
	if err != nil {
		return span, fault.New(fault.Invalid, "%w", err)
	}
	return span, nil
}

func offlineIf(offline bool, t *team.Team) *team.Team {
	if offline {
		return t.Offline()
	}
	return t
}

func inParallel[T any](all []T, do func(T)) {
	var group errgroup.Group
	group.SetLimit(parallelFetches)
	for _, one := range all {
		group.Go(func() error { do(one); return nil })
	}
	_ = group.Wait()
}

// renderEach renders the records of each item. It takes each workspace's together, so that one call finds their names.
func renderEach[T any](ctx context.Context, items []T, recordsOf func(T) (*team.Team, []message.Record)) [][]message.Message {
	records := map[*team.Team][]message.Record{}
	for _, item := range items {
		t, own := recordsOf(item)
		records[t] = append(records[t], own...)
	}
	rendered := map[*team.Team][]message.Message{}
	for t, own := range records {
		rendered[t] = t.Render(ctx, own)
	}
	lists := make([][]message.Message, len(items))
	for i, item := range items {
		t, own := recordsOf(item)
		lists[i], rendered[t] = rendered[t][:len(own):len(own)], rendered[t][len(own):]
	}
	return lists
}
