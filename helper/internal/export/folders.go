package export

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"slackhand/helper/message"
)

// folderKey removes what macOS and Windows do to a folder's name.
func folderKey(name string) string { return strings.ToLower(norm.NFC.String(name)) }

// spellings returns what a folder may have been called. Slack does not mark its
// ZIP's names as UTF-8, so unpacking garbles them, and Windows packs in a code page.
func spellings(name string) (names []string) {
	for _, page := range []*charmap.Charmap{charmap.CodePage437, charmap.CodePage850} {
		if !utf8.ValidString(name) {
			decoded, _ := page.NewDecoder().String(name) // every byte has a character
			names = append(names, decoded)
		} else if restored, err := page.NewEncoder().String(norm.NFC.String(name)); err == nil && utf8.ValidString(restored) {
			names = append(names, restored)
		}
	}
	if utf8.ValidString(name) {
		names = append(names, name)
	}
	return names
}

// place gives each folder its conversation, and makes one up where none is listed.
func (e *Export) place(folders []*folder, roots map[string]*root) {
	var listed, unlisted []*folder
	for _, in := range folders {
		for _, name := range spellings(in.name) {
			if id := roots[in.root].channels[folderKey(name)]; id != "" {
				in.channel = id
			}
		}
		if in.channel == "" {
			unlisted = append(unlisted, in)
		} else {
			listed = append(listed, in)
		}
	}
	for _, in := range unlisted {
		if in.channel = e.renamedTo(in, listed, roots[in.root]); in.channel != "" {
			continue
		}
		conversation := unlistedConversation(norm.NFC.String(spellings(in.name)[0]))
		if in.channel = conversation.ID; !slices.ContainsFunc(e.Conversations, func(c message.Conversation) bool { return c.ID == in.channel }) {
			e.Conversations = append(e.Conversations, conversation)
		}
	}
}

// renamedTo finds the conversation whose former name a folder has: by a notice
// of the renaming on its last day, or by a message that both folders hold.
func (e *Export) renamedTo(old *folder, listed []*folder, in *root) string {
	if canvasID(old.name) != "" || message.IsConversationID(old.name) {
		return ""
	}
	for _, f := range []file{old.days[len(old.days)-1], old.days[0]} {
		said := map[message.TS]string{}
		for record := range e.peek(f) {
			if record.Subtype == "channel_name" {
				if id := in.channels[folderKey(gjson.Get(record.Raw, "name").Str)]; id != "" {
					return id
				}
			}
			said[record.TS] = utterance(record)
		}
		for _, other := range listed {
			at, found := slices.BinarySearchFunc(other.days, f.date(), func(f file, date string) int { return strings.Compare(f.date(), date) })
			if !found || other.root != old.root {
				continue
			}
			for record := range e.peek(other.days[at]) {
				// Notices, such as of joining, can be the same in two conversations.
				if record.Subtype == "" && said[record.TS] == utterance(record) {
					return other.channel
				}
				if record.Subtype == "channel_name" && folderKey(gjson.Get(record.Raw, "old_name").Str) == folderKey(old.name) {
					return other.channel
				}
			}
		}
	}
	return ""
}

func utterance(record message.Record) string {
	return record.User + " " + gjson.Get(record.Raw, "text").Str
}

// canvasID reads the file's ID from the name of a folder of comments on a
// canvas: FC:F0123:Title, with other signs where colons are not allowed.
func canvasID(name string) string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":_\uf03a\uf022", r) })
	if len(parts) < 2 || parts[0] != "FC" {
		return ""
	}
	return parts[1]
}

// madeUpPrefix begins the IDs that are made from a folder's name.
const madeUpPrefix = "C0UNLISTED"

func madeUpID(name string) string {
	sum := sha256.Sum256([]byte(folderKey(name)))
	return fmt.Sprintf("%s%X", madeUpPrefix, sum[:5])
}

func unlistedConversation(name string) message.Conversation {
	id := madeUpID(name)
	if message.IsConversationID(name) {
		id = name
	} else if canvas := canvasID(name); canvas != "" {
		id = madeUpID(canvas) // its title may change
	}
	return message.ParseConversation(fmt.Sprintf(`{"id":%q,"name":%s,"is_im":%t,"is_mpim":%t}`,
		id, gjson.AppendJSONString(nil, name), id[0] == 'D', strings.HasPrefix(name, "mpdm-")))
}
