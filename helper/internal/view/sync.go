package view

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"slackhand/helper/internal/syncer"
)

// mostSkipped keeps a result short when a login may read hardly anything.
const mostSkipped = 10

// Synced prints what each sync did, and what it left.
func Synced(results []syncer.Result) string {
	var text Text
	for _, result := range results {
		state := "up to date"
		if result.Left > 0 || result.Stopped != "" {
			state = "not finished"
		} else if len(result.Skipped) > 0 {
			state = fmt.Sprintf("up to date but for %d", len(result.Skipped))
		}
		text.Heading(result.Workspace, state, conversations(result.Conversations), changes(result.Changes))
		if result.Stopped != "" {
			text.Line("  stopped: %s%s; sync again, without full, to go on from there",
				result.Stopped, when(result.Left > 0, ", with "+conversations(result.Left)+" left"))
		}
		text.skipped(result.Skipped)
	}
	return text.String()
}

// SyncProgress says in a few words what a sync is doing.
func SyncProgress(progress syncer.Progress) string {
	const noticeable = 5 * time.Second
	switch {
	case progress.Queued:
		return progress.Workspace + ": waiting for another sync to end"
	case progress.Total == 0:
		return progress.Workspace + ": asking Slack what has changed"
	}
	return fmt.Sprintf("%s: %d of %s, %s%s", progress.Workspace, progress.Done, conversations(progress.Total), changes(progress.Changes),
		when(progress.Silence > noticeable, ", waiting for Slack"))
}

// Status prints each workspace's login, and the size, age and backlog of its archive.
func Status(status syncer.Status) string {
	var text Text
	for _, w := range status.Workspaces {
		text.Heading(w.Name+when(w.Default, " (default)"), w.URL, logins[string(w.Kind)]+when(w.UserName != "", " of @"+w.UserName))
		if w.Problem != "" {
			text.Line("  login: %s; run `%s`", w.Problem, w.LoginCommand())
		}
		text.Line("  archive: %s", size(w))
		if !w.Coverage.AsOf.IsZero() {
			text.Line("  complete: from %s to %s", start(w.Coverage), Minute(w.Coverage.AsOf))
		}
		if w.SignedIn() && !w.Disabled {
			text.Line("  sync: %s", backlog(w))
		}
		if w.NoBackground != "" {
			text.Line("  no background sync, since %s", w.NoBackground)
		}
		text.skipped(w.Skipped)
		if w.LastError != "" {
			text.Line("  last error, %s: %s", Minute(w.LastErrorAt), w.LastError)
		}
	}
	if status.Next != "" {
		text.Line("not signed in to Slack: %s", status.Next)
	}
	return text.String()
}

func size(w syncer.WorkspaceStatus) string {
	if w.Messages == 0 {
		return "no messages"
	}
	return join(" · ", Count(w.Messages, "message", "messages")+" in "+conversations(w.Conversations),
		humanize.Bytes(uint64(w.Bytes)), "newest "+Minute(w.Newest.Time())+" "+Zone())
}

func start(covered syncer.Covered) string {
	if covered.Since == 0 {
		return "the beginning"
	}
	return Minute(covered.Since.Time())
}

func backlog(w syncer.WorkspaceStatus) string {
	if w.LastSync.IsZero() && w.Joined == 0 {
		return "never; call the sync tool or run `slackhand sync`"
	}
	return join(" · ", when(!w.LastSync.IsZero(), "last "+Minute(w.LastSync)), when(!w.LastFull.IsZero(), "last full "+Minute(w.LastFull)),
		fmt.Sprintf("backlog %d of %s", w.Backlog, conversations(w.Joined)),
		when(w.Flagged > 0, fmt.Sprintf("%d to recheck for old edits", w.Flagged)))
}

func conversations(number int) string { return Count(number, "conversation", "conversations") }

func changes(c syncer.Changes) string {
	if c == (syncer.Changes{}) {
		return "nothing new"
	}
	return join(", ", when(c.Added > 0, Count(c.Added, "message", "messages")+" added"),
		when(c.Changed > 0, fmt.Sprintf("%d changed", c.Changed)), when(c.Deleted > 0, fmt.Sprintf("%d deleted", c.Deleted)))
}

func (t *Text) skipped(all []syncer.Skipped) {
	for _, one := range all[:min(len(all), mostSkipped)] {
		t.Line("  skipped %s: %s", one.Name, one.Reason)
	}
	if len(all) > mostSkipped {
		t.Line("  skipped %d more", len(all)-mostSkipped)
	}
}
