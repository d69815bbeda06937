package tools

import (
	"context"
	"time"

	"slackhand/helper/internal/syncer"
	"slackhand/helper/internal/view"
)

// syncBudget leaves time to record where the sync has got to.
const syncBudget = 30 * time.Second

func syncTools() []tool {
	return []tool{
		define(spec{name: "status", description: "Show each workspace's login, and its archive's size, coverage, backlog and last error."}, showStatus),
		define(spec{name: "sync", effect: adds, description: "Update the local archive from Slack; call again if unfinished. Reads and searches need no sync first."}, syncArchive),
	}
}

func showStatus(ctx context.Context, c call, args inWorkspace) (string, error) {
	status, err := syncer.ReadStatus(ctx, c.teams, args.Workspace)
	return view.Status(status), err
}

func syncArchive(ctx context.Context, c call, args struct {
	Full bool `json:"full" doc:"Reread every thread; slow"`
	inWorkspace
}) (string, error) {
	reported := -1
	results, err := syncer.Run(ctx, c.teams, args.Workspace, syncer.Options{
		Full: args.Full, Budget: syncBudget,
		Progress: func(progress syncer.Progress) {
			if progress.Done > reported { // the protocol wants each report to be further than the last
				reported = progress.Done
				c.progress(ctx, progress.Done, progress.Total, view.SyncProgress(progress))
			}
		},
	})
	if err != nil && len(results) > 0 {
		return view.Synced(results) + view.Failure(err), nil
	}
	return view.Synced(results), err
}
