// Package syncer keeps a workspace's archive equal to Slack, and says how far it is.
//
// Slack has no log of changes, only markers that tell which conversation has
// changed. So a conversation is read in two ways. A look reads its newest
// messages, and the threads whose reply counts differ. A sweep reads all its
// history and every thread, and only a sweep makes the archive exact.
package syncer

import (
	"context"
	"errors"
	"slices"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// Options say how much a sync does.
type Options struct {
	// Full sweeps every conversation. What the budget leaves over is owed by later syncs.
	Full bool
	// Budget is how long the sync may wait for Slack. Zero means until it is done.
	Budget time.Duration
	// Progress hears how far the sync has come, a few times a second and one call at a time.
	Progress func(Progress)

	background bool
	answered   func() // runs once Slack has accepted the login
}

// Changes count what a sync did to the archive's messages.
type Changes struct {
	Added   int `json:"added"`
	Changed int `json:"changed"`
	Deleted int `json:"deleted"`
}

// Progress is how far a sync has come.
type Progress struct {
	Workspace   string
	Done, Total int // conversations; the total is zero until it is known
	Changes
	// Queued says that another process is syncing the workspace, and this one waits for it.
	Queued bool
	// Silence is how long ago Slack last answered. A long one is a rate limit, or a hanging call.
	Silence time.Duration
}

// Result is what a sync did, and what it left for the next.
type Result struct {
	Workspace     string `json:"workspace"`
	Conversations int    `json:"conversations"`
	Changes
	Left    int       `json:"left"`              // conversations with work outstanding
	Stopped string    `json:"stopped,omitempty"` // why it ended before it was done
	Skipped []Skipped `json:"skipped,omitempty"`

	retryAfter time.Duration
}

// Skipped is a conversation that could not be read, wholly or in part.
type Skipped struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Run syncs the named workspace, or each signed-in one for "all". The results
// say what was stored even when there is an error.
func Run(ctx context.Context, teams *team.Registry, workspace string, options Options) (results []Result, err error) {
	selected, err := teams.Select(workspace)
	if err != nil {
		return nil, err
	}
	if signedIn := slices.DeleteFunc(slices.Clone(selected), func(t *team.Team) bool { return t.Slack == nil }); len(signedIn) > 0 {
		selected = signedIn
	}
	options.Budget /= time.Duration(len(selected))
	for _, t := range selected {
		result, failure := Sync(ctx, t, options)
		if failure == nil || result.Changes != (Changes{}) {
			results = append(results, result)
		}
		err = errors.Join(err, failure)
	}
	return results, err
}

// Sync brings one workspace's archive up to date. Running out of time is no
// error: the result says what is left, and the next sync goes on from there.
func Sync(ctx context.Context, t *team.Team, options Options) (Result, error) {
	if err := t.NeedLogin("a sync"); err != nil {
		return Result{}, err
	}
	if !t.Config.Archive.Enabled {
		return Result{}, fault.New(fault.Invalid, "there is nothing to sync, since archive.enabled is false").
			Then("the user can run `slackhand config set archive.enabled true`")
	}
	p := newPass(t, options)
	if options.Budget > 0 {
		p.deadline = time.Now().Add(options.Budget)
		ctx = slack.WaitUntil(ctx, p.deadline)
	}
	defer p.keepReporting()()
	ctx, release, err := p.takeTurn(ctx)
	if errors.Is(err, errBusy) {
		return p.outcome(ctx, err)
	} else if err != nil {
		return Result{}, err
	}
	defer release()
	return p.finish(ctx, p.run(ctx))
}
