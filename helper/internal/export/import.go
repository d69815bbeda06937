package export

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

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
	run := importer{source: source, into: into, observed: source.Newest, unlisted: map[string]message.Person{}, handles: map[string]string{}}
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
	withMessages := map[string]bool{}
	for done, d := range source.days {
		channel, admitted := ids[d.folder.channel]
		if !admitted {
			continue
		}
		for record := range source.recordsOf(d) {
			record.Channel, withMessages[channel] = channel, true
			if run.add(record); run.bytes >= archive.BatchBytes {
				if err := run.flush(ctx); err != nil {
					return run.Imported, err
				}
				options.report(done, len(source.days))
			}
		}
	}
	if err := run.flush(ctx); err != nil {
		return run.Imported, err
	}
	options.report(len(source.days), len(source.days))
	run.Conversations, run.Skipped = len(withMessages), source.Skipped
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

	// What the next flush stores.
	records  []message.Record
	bytes    int
	deleted  []message.Key
	unlisted map[string]message.Person
}

func (run *importer) add(record message.Record) {
	if record.Raw == "" {
		run.deleted = append(run.deleted, record.Key())
		return
	}
	run.records, run.bytes = append(run.records, record), run.bytes+len(record.Raw)
	run.Messages++
	run.oldest = min(cmp.Or(run.oldest, record.TS), record.TS)
	if _, listed := run.handles[record.User]; !listed && strings.Contains(record.Raw, "user_profile") {
		if profile := gjson.Get(record.Raw, "user_profile"); profile.IsObject() && record.User != "" {
			run.unlisted[record.User] = message.ParsePerson(fmt.Sprintf(`{"id":%s,"name":%s,"team_id":%s,"profile":%s}`,
				quoted(record.User), quoted(profile.Get("name").Str), quoted(profile.Get("team").Str), profile.Raw))
		}
	}
	if run.URL == "" && run.source.TeamID != "" && strings.Contains(record.Raw, "url_private") {
		file := gjson.Get(record.Raw, "[files.0,file].0")
		link, err := url.Parse(file.Get("permalink").Str)
		if err == nil && strings.HasSuffix(link.Host, ".slack.com") && strings.Contains(file.Get("url_private").Str, "/"+run.source.TeamID+"-") {
			run.URL = "https://" + link.Host + "/"
		}
	}
}

func quoted(text string) []byte { return gjson.AppendJSONString(nil, text) }

func (run *importer) flush(ctx context.Context) error {
	// A profile in a message is partial, so it counts as older than any other.
	if err := run.into.PutPeople(ctx, slices.Collect(maps.Values(run.unlisted)), time.Unix(0, 0)); err != nil {
		return err
	}
	stored, err := run.into.Merge(ctx, run.records, run.observed)
	if err != nil {
		return err
	}
	run.Added += stored.Added
	run.Changed += stored.Changed
	run.Purged += stored.Purged
	err = run.into.MarkDeleted(ctx, run.deleted, run.observed)
	clear(run.unlisted)
	clear(run.records)
	run.records, run.bytes, run.deleted = run.records[:0], 0, nil
	return err
}
