package view

import (
	"fmt"

	"slackhand/helper/workspace"
)

// Digest prints what is unread: a line for each conversation, then its newest messages.
func Digest(digest *workspace.Digest) string {
	var text Text
	text.reachHeading(digest.Reach, len(digest.Conversations) > 0, "<ID>")
	for _, unread := range digest.Conversations {
		place := unread.Label + " " + unread.Channel
		if unread.Thread != 0 {
			place = fmt.Sprintf("thread in %s %s/%s", unread.Label, unread.Channel, unread.Thread)
		}
		text.Heading(place+when(len(digest.Workspaces) > 1, " in "+unread.Workspace),
			fmt.Sprintf("%d%s unread", unread.Count, when(unread.More, "+")),
			when(unread.Mentions > 0, Count(unread.Mentions, "mention", "mentions")),
			when(len(unread.Messages) < unread.Count && unread.LastRead != 0, "last read "+unread.LastRead.String()))
		list := transcript{root: unread.Thread}
		for _, m := range unread.Messages {
			list.add(&text, m)
		}
	}
	if len(digest.Conversations) == 0 {
		text.nothing("nothing unread", digest.NextCursor)
	}
	text.End(digest.Notes, digest.NextCursor)
	return text.String()
}
