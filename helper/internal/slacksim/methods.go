package slacksim

// method is what the simulator knows of one of Slack's methods.
type method struct {
	handle func(*request) (object, error)
	tokens tokenKind
	traits trait
	scope  string // a star stands for channels, groups, im or mpim
	args   string // "name!" is required; "~name" is undocumented, and for sessions only

	sessionSwitch Switch // refuses the method to sessions
}

type trait int

const (
	writes     trait = 1 << iota
	takesJSON        // a JSON body is read
	listing          // Enterprise organisations keep it from sessions
	documented       // although only sessions can use it
)

const (
	rangeArgs  = "cursor limit oldest latest inclusive include_all_metadata ~cached_latest_updates"
	listArgs   = "cursor limit exclude_archived team_id types"
	searchArgs = "query! count page sort sort_dir"
)

func methodTable() map[string]method {
	type r = request
	table := map[string]method{}
	add := func(name string, handle func(*r) (object, error), tokens tokenKind, traits trait, scope, args string) {
		table[name] = method{handle: handle, tokens: tokens, traits: traits, scope: scope, args: args}
	}
	add("auth.test", (*r).authTest, byAny|byApp, takesJSON, "", "")
	add("auth.revoke", (*r).authRevoke, byAny, 0, "", "test")
	add("team.info", (*r).teamInfo, byAny, takesJSON, "team:read", "domain team")
	add("team.profile.get", (*r).teamProfile, byAny, 0, "users.profile:read", "visibility")
	add("emoji.list", (*r).emojiList, byAny, 0, "emoji:read", "include_categories")

	add("users.info", (*r).usersInfo, byAny, 0, "users:read", "user include_locale ~users")
	add("users.list", (*r).usersList, byAny, 0, "users:read", "cursor limit include_locale team_id")
	add("users.lookupByEmail", (*r).usersLookupByEmail, byAny, 0, "users:read.email", "email!")
	add("users.profile.get", (*r).usersProfile, byAny, 0, "users.profile:read", "user include_labels")
	add("users.conversations", (*r).usersConversations, byAny, listing, "*:read", listArgs+" exclude_muted user")
	add("bots.info", (*r).botsInfo, byAny, 0, "users:read", "bot team_id")
	add("usergroups.list", (*r).groupsList, byAny, 0, "usergroups:read", "include_count include_disabled include_users team_id")
	add("usergroups.users.list", (*r).groupMembers, byAny, 0, "usergroups:read", "usergroup! include_disabled team_id")

	add("conversations.history", (*r).history, byAny, takesJSON, "*:history",
		"channel! "+rangeArgs+" ~ignore_replies ~no_user_profile ~include_mutation_timestamps")
	add("conversations.replies", (*r).replies, byAny, 0, "*:history", "channel! ts! "+rangeArgs)
	add("conversations.info", (*r).conversationsInfo, byAny, 0, "*:read", "channel! include_locale include_num_members")
	add("conversations.list", (*r).conversationsList, byAny, listing, "*:read", listArgs)
	add("conversations.members", (*r).conversationsMembers, byAny, listing, "*:read", "channel! cursor limit")
	add("conversations.open", (*r).conversationsOpen, byAny, takesJSON, "*:write", "channel users return_im prevent_creation")
	add("search.messages", (*r).searchMessages, byPerson, 0, "search:read", searchArgs+" cursor highlight team_id")

	add("client.counts", (*r).clientCounts, bySession, 0, "", "thread_counts_by_channel org_wide_aware include_file_channels counts_last_fetched")
	add("client.userBoot", (*r).userBoot, bySession, 0, "", "min_channel_updated return_all_relevant_mpdms")
	add("search.modules.messages", (*r).searchModules, bySession, 0, "", searchArgs+" module! extra_message_data")
	add("edge/users/info", (*r).edgeUsersInfo, bySession, 0, "", "updated_ids!")
	add("edge/users/search", (*r).edgeUsersSearch, bySession, 0, "", "query count fuzz")
	add("edge/channels/search", (*r).edgeChannelsSearch, bySession, 0, "", "query count fuzz check_membership")

	refuse := func(by Switch, names ...string) {
		for _, name := range names {
			m := table[name]
			m.sessionSwitch = by
			table[name] = m
		}
	}
	refuse(RefuseSessionEmailLookup, "users.lookupByEmail")
	return table
}
