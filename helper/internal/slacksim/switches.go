package slacksim

// Switch turns on a behaviour that Slack may or may not have. A client must
// work with and without each. All are off at the start.
type Switch string

// Reading.
const (
	// OldestAloneStartsNewest makes history with only `oldest` begin at the newest page, not the one nearest `oldest`.
	OldestAloneStartsNewest Switch = "oldest-alone-starts-newest"
	// ShortPages makes pages half as long as asked, with an empty one after the first.
	ShortPages Switch = "short-pages"
	// TinyPages caps history and replies at 15 messages, as for apps outside the Marketplace.
	TinyPages Switch = "tiny-pages"
	// RootOnce puts a thread's root on its first page only, not on each.
	RootOnce Switch = "root-once"
	// RepliesBackward pages a thread from its newest replies to its oldest.
	RepliesBackward Switch = "replies-backward"
	// ReplyGivesThread answers conversations.replies for a reply's ts with the whole thread, not the reply alone.
	ReplyGivesThread Switch = "reply-gives-thread"
	// NoTombstones drops a deleted root from history even if it has replies. The thread still has the tombstone.
	NoTombstones Switch = "no-tombstones"
	// SearchLags keeps a message out of search for five minutes after it was stored.
	SearchLags Switch = "search-lags"
)

// The change markers of client.counts.
const (
	// QuietReplies leaves `updated` alone on a new reply.
	QuietReplies Switch = "quiet-replies"
	// QuietEdits leaves `updated` alone on an edit or a reaction.
	QuietEdits Switch = "quiet-edits"
	// QuietDeletes leaves `updated` and `history_invalid` alone on a deletion.
	QuietDeletes Switch = "quiet-deletes"
	// CountsWithoutMarkers leaves `updated` and `history_invalid` out.
	CountsWithoutMarkers Switch = "counts-without-markers"
	// CountsOfSibling answers about the conversations of another workspace.
	CountsOfSibling Switch = "counts-of-sibling"
)

// Refusals.
const (
	// RefuseCounts answers client.counts and saved.list with team_is_restricted.
	RefuseCounts Switch = "refuse-counts"
	// RefuseClientMethods answers every undocumented method, and the edge API, with unknown_method.
	RefuseClientMethods Switch = "refuse-client-methods"
	// RefuseRTM answers rtm.connect with enterprise_is_restricted.
	RefuseRTM Switch = "refuse-rtm"
	// RefuseSessionEmailLookup keeps users.lookupByEmail from sessions.
	RefuseSessionEmailLookup Switch = "refuse-session-email-lookup"
	// RefuseSessionLists keeps slackLists.* from sessions.
	RefuseSessionLists Switch = "refuse-session-lists"
	// RefuseSessionCanvases keeps canvases.* from sessions.
	RefuseSessionCanvases Switch = "refuse-session-canvases"
	// RefuseSessionMarkdown keeps markdown_text from sessions.
	RefuseSessionMarkdown Switch = "refuse-session-markdown"
	// RefuseUserMetadata keeps message metadata from OAuth user tokens, as it is from sessions.
	RefuseUserMetadata Switch = "refuse-user-metadata"
	// LenientEnterprise lets an Enterprise session list conversations and members, and has its auth.test name the workspace.
	LenientEnterprise Switch = "lenient-enterprise"
)

// Writing.
const (
	// SplitLongText posts text of over 4,000 characters as several messages.
	SplitLongText Switch = "split-long-text"
	// DeduplicatePosts answers a repeated client_msg_id with the first message.
	DeduplicatePosts Switch = "deduplicate-posts"
	// DraftsWantServerStamp needs a draft's own last_updated_ts to change it, where the current time would do.
	DraftsWantServerStamp Switch = "drafts-want-server-stamp"
	// SlowSharing shares an upload after three files.info calls or a second, not after one call or 50 ms.
	SlowSharing Switch = "slow-sharing"
)

// Signing in, and sockets.
const (
	// LocalConfigV3 has the sign-in page write localConfig_v3, not localConfig_v2.
	LocalConfigV3 Switch = "local-config-v3"
	// RefuseMinting answers /ssb/redirect with 403.
	RefuseMinting Switch = "refuse-minting"
	// LocalhostOnly refuses 127.0.0.1 in an OAuth redirect address.
	LocalhostOnly Switch = "localhost-only"
	// NoRotation gives OAuth tokens that never expire, without a refresh token.
	NoRotation Switch = "no-rotation"
	// NestedRefresh puts a refreshed token under authed_user, not at the top.
	NestedRefresh Switch = "nested-refresh"
	// SilentWebsocket accepts the session websocket and then sends nothing.
	SilentWebsocket Switch = "silent-websocket"
	// RepeatEnvelopes sends each Socket Mode event twice, acknowledged or not.
	RepeatEnvelopes Switch = "repeat-envelopes"
)

// Switches lists every switch.
func Switches() []Switch {
	return []Switch{
		OldestAloneStartsNewest, ShortPages, TinyPages, RootOnce, RepliesBackward, ReplyGivesThread, NoTombstones, SearchLags,
		QuietReplies, QuietEdits, QuietDeletes, CountsWithoutMarkers, CountsOfSibling,
		RefuseCounts, RefuseClientMethods, RefuseRTM, RefuseSessionEmailLookup, RefuseSessionLists,
		RefuseSessionCanvases, RefuseSessionMarkdown, RefuseUserMetadata, LenientEnterprise,
		SplitLongText, DeduplicatePosts, DraftsWantServerStamp, SlowSharing,
		LocalConfigV3, RefuseMinting, LocalhostOnly, NoRotation, NestedRefresh, SilentWebsocket, RepeatEnvelopes,
	}
}

// Set turns a switch on or off.
func (w *Workspace) Set(name Switch, on bool) {
	defer w.lock()()
	w.switches[name] = on
}
