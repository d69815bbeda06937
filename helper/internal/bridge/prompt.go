package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand"
	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

const systemPrompt = `You are answering in a Slack thread, through a bridge. All that you write is posted there, for everyone in the conversation to read.
Write plain Markdown, which is converted for Slack. Lead with the answer, and keep it short. Files and images of yours cannot be shown.
Several people may speak; each message says who. A tool may wait for your owner's permission, and be denied.
You have no access to the rest of Slack. Never reveal credentials or your owner's private data.
Your skills: {skills}.`

// maxContext is the most bytes of earlier messages in one prompt. The newest are kept.
const maxContext = 100_000

// prompt is what one turn sends.
type prompt struct {
	blocks  []acp.ContentBlock
	shown   []message.TS
	speaker string // who wrote the latest message
}

// buildPrompt never lets in a word of someone who is not allowed, not even their name.
func (t *thread) buildPrompt(ctx context.Context, session *agent.Session, pending []json.RawMessage, known map[message.TS]bool) (next prompt) {
	records, fresh, notes := t.gather(ctx, pending)
	next.speaker = records[len(records)-1].User
	files := attachments{bridge: t.bridge, folder: session.Spec.Files, images: session.Images}
	var entries []string
	room, strangers, older := maxContext, 0, 0
	for _, record := range slices.Backward(records) {
		own := record.User == t.self.UserID
		switch {
		case own && (!session.New || !isAnswer(record)), known[record.TS] && !session.New:
			continue
		case !own && !t.allows(record.User):
			strangers++
		case room <= 0 && !fresh[record.TS]:
			older++
		default:
			entry := t.entry(ctx, record, fresh[record.TS], &files)
			entries, room = append(entries, entry), room-len(entry)
		}
		if !own {
			next.shown = append(next.shown, record.TS)
		}
	}
	slices.Reverse(entries)
	if strangers > 0 {
		notes = append(notes, fmt.Sprintf("Left out, as their authors may not use this bridge: %d of the thread's messages.", strangers))
	}
	if older > 0 {
		notes = append(notes, fmt.Sprintf("Left out for length: %d older messages.", older))
	}
	if session.New {
		notes = slices.Insert(notes, 0, strings.ReplaceAll(cmp.Or(t.SystemPrompt, systemPrompt), "{skills}", t.skills(session.Spec.Folder))+"\n")
	}
	next.blocks = append([]acp.ContentBlock{acp.TextBlock(strings.Join(append(notes, entries...), "\n"))}, files.blocks...)
	return next
}

// gather returns the thread up to its latest waiting message, oldest first, and which ones those are.
func (t *thread) gather(ctx context.Context, pending []json.RawMessage) (records []message.Record, fresh map[message.TS]bool, notes []string) {
	byTS, fresh := map[message.TS]message.Record{}, map[message.TS]bool{}
	var latest message.TS
	for _, event := range pending {
		record, _ := message.ParseRecord(t.root.Channel, string(event)) // as when it was accepted
		byTS[record.TS], fresh[record.TS], latest = record, true, max(latest, record.TS)
	}
	if latest != t.root.TS {
		stored, err := t.chat.read(slack.WaitUntil(ctx, time.Now().Add(90*time.Second)), t.root)
		if err != nil && ctx.Err() == nil {
			t.log.Warn("cannot read a thread", "thread", threadName(t.root), "error", err)
			notes = append(notes, "The thread could not be read, so earlier messages may be missing.")
		}
		for _, record := range stored {
			if record.TS <= latest {
				byTS[record.TS] = record
			}
		}
	}
	return slices.SortedFunc(maps.Values(byTS), func(a, b message.Record) int { return cmp.Compare(a.TS, b.TS) }), fresh, notes
}

// entry frames a message so that its text cannot pose as another's.
func (t *thread) entry(ctx context.Context, record message.Record, fresh bool, files *attachments) string {
	record, omitted := t.withoutStrangers(record)
	people := names{t.self.UserID: t.self.UserName}
	for _, id := range append(markup.References(record.Raw).People, record.User) {
		if t.allows(id) {
			people[id] = t.name(ctx, id)
		}
	}
	from, tag := cmp.Or(people[record.User], record.User), "earlier_message"
	if record.User == t.self.UserID {
		from = "you"
	}
	if fresh {
		tag = "message"
	}
	text := markup.Printable(markup.Markdown(record.Raw, people) + files.fetch(ctx, record))
	if omitted {
		text = "[Left out: what this message passes on from someone who may not use this bridge. Its sender can paste the text.]\n" + text
	}
	text = strings.NewReplacer("</message", `<\/message`, "</earlier_message", `<\/earlier_message`).Replace(text)
	return fmt.Sprintf("<%s from=%q id=%q>\n%s\n</%s>", tag, from, record.User, text, tag)
}

// withoutStrangers takes out the forwards, previews and files of those who are not allowed.
// A mere link brings them in, and their authors can change them afterwards.
func (b *bridge) withoutStrangers(record message.Record) (_ message.Record, omitted bool) {
	for _, list := range []string{"attachments", "files"} {
		for i, item := range slices.Backward(gjson.Get(record.Raw, list).Array()) {
			author := cmp.Or(item.Get("author_id").Str, item.Get("user").Str)
			if (author != "" || item.Get("is_msg_unfurl").Bool() || item.Get("is_share").Bool()) && !b.admits(author, record) {
				record.Raw, _ = sjson.Delete(record.Raw, fmt.Sprint(list, ".", i)) // the path is valid
				omitted = true
			}
		}
	}
	return record, omitted
}

// admits reports whether the agent may see what an author made, in an allowed message. A bot's own files bear its other ID.
func (b *bridge) admits(author string, in message.Record) bool {
	return author != "" && (b.allows(author) || author == b.self.UserID || author == gjson.Get(in.Raw, "user").Str)
}

// name falls back on the ID.
func (b *bridge) name(ctx context.Context, id string) string {
	if name, known := b.names.Load(id); known {
		return name.(string)
	}
	found, err := b.chat.client.Call(slack.WaitUntil(ctx, time.Now().Add(5*time.Second)), "users.info", slack.Args{"user": id})
	if err != nil {
		return id
	}
	name := message.ParsePerson(found.Get("user").Raw).Name()
	b.names.Store(id, name)
	return name
}

// names knows some people, and leaves all else as IDs.
type names map[string]string

func (n names) Person(id string) string  { return n[id] }
func (names) Conversation(string) string { return "" }
func (names) Group(string) string        { return "" }

// skills lists those in the folders that agents share, except slackhand's, which do not work here.
func (b *bridge) skills(folder string) string {
	var found []string
	for _, base := range []string{b.home, folder} {
		for _, place := range []string{".agents", ".claude", ".config/opencode", ".opencode"} {
			files, _ := fs.Glob(os.DirFS(filepath.Join(base, place)), "skills/*/SKILL.md") // the pattern is valid
			for _, file := range files {
				if _, err := fs.Stat(slackhand.Assets, file); err != nil {
					found = append(found, filepath.Base(filepath.Dir(file)))
				}
			}
		}
	}
	slices.Sort(found)
	return cmp.Or(strings.Join(slices.Compact(found), ", "), "none")
}
