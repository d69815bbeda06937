package slacksim_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/slacksim"
	"slackhand/helper/message"
)

func TestArgumentsAreSlacks(t *testing.T) {
	folder, compared := outside(t, "reference", "slack-methods"), 0
	for method, known := range slacksim.Methods() {
		text, err := os.ReadFile(filepath.Join(folder, method+".json"))
		if err != nil {
			continue // it is undocumented
		}
		compared++
		schema := gjson.GetBytes(text, "args")
		for _, scope := range known.Scopes {
			if !gjson.GetBytes(text, `scope.user.#(=="`+scope+`")`).Exists() {
				t.Errorf("%s: Slack's schema does not name the scope %s", method, scope)
			}
		}
		if gjson.GetBytes(text, "scope.user.0").Exists() != (len(known.Scopes) > 0) {
			t.Errorf("%s: Slack's schema disagrees about whether it needs a scope", method)
		}
		for _, arg := range known.Args {
			name, required := strings.CutSuffix(arg, "!")
			name, undocumented := strings.CutPrefix(name, "~")
			if schema.Get("properties."+name).Exists() == undocumented {
				t.Errorf("%s: Slack's schema disagrees about whether there is %s", method, arg)
			}
			// A session may send users.info `users` in place of `user`.
			if schema.Get(`required.#(=="`+name+`")`).Exists() != required && method != "users.info" {
				t.Errorf("%s: Slack's schema disagrees about whether %s is required", method, arg)
			}
		}
	}
	if compared < 40 {
		t.Errorf("compared only %d methods", compared)
	}
}

// TestShapesAreSlacks looks for fields that the simulator made up, or gives another type than Slack did.
func TestShapesAreSlacks(t *testing.T) {
	folder := outside(t, "reference", "recorded")
	o := newOffice(t)
	root := o.sim.Post(o.ops, o.ana, "root")
	o.sim.Reply(o.ops, root, o.bob, "reply")
	dm, bot := o.sim.AddDM(o.ana, o.bob), o.sim.AddBot("bot")
	o.sim.Post(dm, o.bob, "hi")
	o.sim.AddGroup("oncall", o.ana)
	legacy := o.sim.PutConversation(slacksim.Conversation{ID: "G1", Name: "legacy", Kind: message.Private, Members: []string{o.ana}})
	scrubbed := []string{"tz", "email", "title", "status_text"}

	var compare func(path string, ours, theirs gjson.Result)
	compare = func(path string, ours, theirs gjson.Result) {
		switch {
		case ours.IsArray() && theirs.IsArray():
			fullest := slices.MaxFunc(theirs.Array(), func(a, b gjson.Result) int { return len(a.Map()) - len(b.Map()) })
			compare(path+".0", ours.Get("0"), fullest)
		case ours.IsObject() && theirs.IsObject():
			for key, field := range ours.Map() {
				if !slices.Contains(scrubbed, key) {
					compare(path+"."+key, field, theirs.Get(key))
				}
			}
		case !theirs.Exists() || ours.Type != theirs.Type && (!ours.IsBool() || !theirs.IsBool()):
			t.Errorf("%s is %s, and Slack sent %q", path, ours.Raw, theirs.Raw)
		}
	}
	for name, answer := range map[string]gjson.Result{
		"conversations_history_channel_public": o.ok("conversations.history", "channel", o.ops),
		"conversations_info_channel_public":    o.ok("conversations.info", "channel", o.ops),
		"conversations_info_channel_group":     o.ok("conversations.info", "channel", legacy),
		"conversations_info_im":                o.ok("conversations.info", "channel", dm),
		"conversations_info_mpim_channel":      o.ok("conversations.info", "channel", o.sim.AddGroupDM(o.ana, o.bob, bot)),
		"users_conversations_public_channel":   o.ok("users.conversations"),
		"users_conversations_im":               o.ok("users.conversations", "types", "im"),
		"users_info_person_1":                  o.ok("users.info", "user", o.bob),
		"users_info_bot":                       o.ok("users.info", "user", bot),
		"usergroups_list":                      o.ok("usergroups.list", "include_users", "true"),
		"rtm_connect":                          o.ok("rtm.connect"),
	} {
		compare(name, answer, gjson.ParseBytes(value(os.ReadFile(filepath.Join(folder, name+".json")))))
	}
}
