package export

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/config"
	"slackhand/helper/message"
)

// pageSize is how many messages are read from an archive at a time.
const pageSize = 2000

// Written counts what Write wrote.
type Written struct {
	Messages      int `json:"messages"`
	Conversations int `json:"conversations"` // that have messages
}

// Write writes an archive as a ZIP in Slack's layout, with days cut by UTC. A
// deleted message is written as Slack's row for a deletion.
func Write(ctx context.Context, out io.Writer, source *archive.Archive, options Options) (written Written, err error) {
	counts, err := source.Counts(ctx)
	if err != nil {
		return written, err
	}
	conversations, err := conversationsOf(ctx, source, counts, options)
	if err != nil {
		return written, err
	}
	people, err := source.People(ctx)
	if err != nil {
		return written, err
	}
	lists := map[string][]string{conversationLists[message.Public].name: nil, peopleList: nil}
	if options.TeamID != "" {
		lists[teamList] = []string{fmt.Sprintf(`{"id":%q}`, options.TeamID)}
	}
	for _, person := range people {
		lists[peopleList] = append(lists[peopleList], person.Value.Raw)
	}
	names := map[string]int{}
	for _, conversation := range conversations {
		list := conversationLists[conversation.Kind].name
		lists[list] = append(lists[list], conversation.Raw)
		names[folderKey(conversation.Name)]++
		names[folderKey(conversation.ID)]++
	}
	files := listWriter{zip: zip.NewWriter(out), modified: options.Now}
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		files.open(name)
		for _, raw := range lists[name] {
			files.add(raw)
		}
	}
	for done, conversation := range conversations {
		name := conversation.Name
		if !isFolderName(name) || names[folderKey(name)] > 1 || conversation.Kind == message.DM {
			name = conversation.ID
		}
		if err := files.addMessages(ctx, source, conversation.ID, name); err != nil {
			return written, err
		}
		written.Messages += counts[conversation.ID]
		written.Conversations += min(counts[conversation.ID], 1)
		options.report(done+1, len(conversations))
	}
	return written, files.close()
}

// conversationsOf also makes up those of which only messages are stored.
func conversationsOf(ctx context.Context, source *archive.Archive, counts map[string]int, options Options) ([]message.Conversation, error) {
	known, err := source.Conversations(ctx)
	if err != nil {
		return nil, err
	}
	byID := map[string]message.Conversation{}
	for id := range counts {
		byID[id] = message.ParseConversation(fmt.Sprintf(`{"id":%q,"name":%[1]q,"is_im":%t}`, id, id[0] == 'D'))
	}
	for _, conversation := range known {
		byID[conversation.Value.ID] = conversation.Value
	}
	return options.admitted(slices.SortedFunc(maps.Values(byID), func(a, b message.Conversation) int { return strings.Compare(a.ID, b.ID) }))
}

func isFolderName(name string) bool {
	return name != "" && name[0] != '.' && len(name) < 255 &&
		!strings.ContainsFunc(name, func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(`/\:*?"<>|`, r) })
}

// listWriter writes files that each hold a JSON list, and keeps the first error.
type listWriter struct {
	zip      *zip.Writer
	modified time.Time

	name  string
	file  io.Writer
	items int
	err   error
}

func (w *listWriter) write(text string) {
	if w.err == nil && w.file != nil {
		_, w.err = io.WriteString(w.file, text)
	}
}

func (w *listWriter) open(name string) {
	if name == w.name {
		return
	}
	if w.write("\n]\n"); w.err == nil {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: w.modified}
		header.SetMode(config.FileMode)
		w.file, w.err = w.zip.CreateHeader(header)
	}
	w.name, w.items = name, 0
	w.write("[\n")
}

func (w *listWriter) add(raw string) {
	if w.items++; w.items > 1 {
		w.write(",\n")
	}
	w.write(raw)
}

func (w *listWriter) close() error {
	if w.write("\n]\n"); w.err != nil {
		return w.err
	}
	return w.zip.Close()
}

func (w *listWriter) addMessages(ctx context.Context, source *archive.Archive, channel, folder string) error {
	page := archive.Filter{Channels: []string{channel}, IncludeDeleted: true, OldestFirst: true, Limit: pageSize}
	for w.err == nil {
		records, err := source.List(ctx, page)
		if err != nil || len(records) == 0 {
			return err
		}
		for _, record := range records {
			w.open(folder + "/" + record.TS.Time().UTC().Format(time.DateOnly) + ".json")
			if record.Deleted {
				record.Raw = fmt.Sprintf(`{"type":"message","subtype":%q,"hidden":true,"ts":"%s","deleted_ts":"%[2]s","previous_message":%s}`,
					deletedRow, record.TS, record.Raw)
			}
			w.add(record.Raw)
			page.Range.Since = record.TS + 1
		}
	}
	return w.err
}
