package export

import (
	"cmp"
	"context"
	"time"

	"slackhand/helper/internal/ahead"
	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

// teamState names the team whose exports an archive holds.
const teamState = "export/team"

// Options are the circumstances of an Import or a Write.
type Options struct {
	TeamID, UserID string // of the workspace, where they are known
	Now            time.Time
	// Excluded, if set, says which conversations to leave out.
	Excluded func(message.Conversation) (bool, error)
	Progress func(done, total int)
}

func (o Options) report(done, total int) {
	if o.Progress != nil {
		o.Progress(done, total)
	}
}

func (o Options) admitted(conversations []message.Conversation) (kept []message.Conversation, err error) {
	for _, conversation := range conversations {
		var excluded bool
		if o.Excluded != nil {
			if excluded, err = o.Excluded(conversation); err != nil {
				return nil, err
			}
		}
		if !excluded {
			kept = append(kept, conversation)
		}
	}
	return kept, nil
}

// Imported says what an import did.
type Imported struct {
	archive.Stored
	Messages      int    `json:"messages"`      // read from the export
	Conversations int    `json:"conversations"` // that had messages
	Excluded      int    `json:"excluded"`      // conversations
	Skipped       []Skip `json:"skipped,omitempty"`
	// URL is the workspace's address, if a link to one of its files gives it away.
	URL string `json:"-"`
}

// Import stores an export in an archive, batch by batch, so that after an
// interruption the same import does the rest. It refuses another team's export
// before it stores anything. The order of imports does not change the result.
func Import(ctx context.Context, source *Export, into *archive.Archive, options Options) (Imported, error) {
	if err := claim(ctx, source, into, options.TeamID); err != nil {
		return Imported{}, err
	}
	defer archive.Bulk()()
	run := importer{source: source, into: into, observed: source.Newest, handles: map[string]string{}}
	if options.Now.Before(run.observed) { // or it would outrank what Slack says from now on
		run.observed = options.Now
	}
	if err := into.PutPeople(ctx, source.People, run.observed); err != nil {
		return Imported{}, err
	}
	for _, person := range source.People {
		run.handles[person.ID] = person.Handle
	}
	ids, err := run.storeConversations(ctx, options)
	if err != nil {
		return Imported{}, err
	}
	for next := range ahead.ByOne(run.batches(ids)) {
		if err = run.store(ctx, next); err != nil {
			break // and so wait for the reader, which is still counting
		}
		options.report(next.daysDone, len(source.days))
	}
	if err != nil {
		return run.Imported, err
	}
	run.Skipped = source.Skipped
	return run.Imported, run.recordCoverage(ctx, ids)
}

func claim(ctx context.Context, source *Export, into *archive.Archive, teamID string) error {
	var earlier string
	if _, err := into.State(ctx, teamState, &earlier); err != nil {
		return err
	}
	if teamID = cmp.Or(teamID, earlier); !source.IsOf(teamID) {
		return invalid("the export is of team %s, and this workspace is team %s", source.TeamID, teamID).
			Then("import it under a name of its own, with --workspace NAME")
	}
	return into.SetState(ctx, teamState, cmp.Or(teamID, source.TeamID))
}

// importer is an import under way.
type importer struct {
	Imported
	source   *Export
	into     *archive.Archive
	observed time.Time
	oldest   message.TS
	handles  map[string]string // of the listed people
}
