package slacksim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (r *request) usersInfo() (object, error) {
	if r.arg("users") == "" {
		p := r.people[r.arg("user")]
		if p == nil {
			return nil, refusal("user_not_found")
		}
		return object{"user": r.personJSON(p)}, nil
	}
	ids := strings.Split(r.arg("users"), ",")
	if len(ids) > 30 {
		return nil, refusal("too_many_users")
	}
	found, _ := r.peopleJSON(ids)
	if len(found) == 0 {
		return nil, refusal("user_not_found")
	}
	return object{"users": found}, nil
}

func (r *request) peopleJSON(ids []string) (found []object, missing []string) {
	found, missing = []object{}, []string{}
	for _, id := range ids {
		if p := r.people[id]; p != nil {
			found = append(found, r.personJSON(p))
		} else {
			missing = append(missing, id)
		}
	}
	return found, missing
}

func (r *request) usersList() (object, error) {
	members := slices.DeleteFunc(slices.Clone(r.personOrder), func(p *person) bool { return p.External })
	return paged(r, "members", members, 1000, 1000, r.personJSON)
}

func (r *request) usersLookupByEmail() (object, error) {
	email := r.arg("email")
	for _, p := range r.personOrder {
		if strings.EqualFold(p.Email, email) && !p.Deactivated && !p.External {
			return object{"user": r.personJSON(p)}, nil
		}
	}
	return nil, refusal("users_not_found")
}

func (r *request) usersProfile() (object, error) {
	p := r.people[cmp.Or(r.arg("user"), r.user)]
	if p == nil {
		return nil, refusal("user_not_found")
	}
	fields := object{}
	for label, value := range p.Fields {
		field := object{"value": value, "alt": ""}
		if r.flag("include_labels") {
			field["label"] = label
		}
		fields[r.fieldID(label)] = field
	}
	profile := r.profileJSON(p)
	profile["fields"] = fields
	return object{"profile": profile}, nil
}

func (r *request) fieldID(label string) string {
	return fmt.Sprintf("Xf0S%06d", slices.Index(r.fieldLabels, label))
}

func (r *request) teamProfile() (object, error) {
	return object{"profile": object{"fields": each(r.fieldLabels, func(label string) object {
		return object{"id": r.fieldID(label), "label": label, "type": "text", "is_hidden": false}
	})}}, nil
}

func (r *request) teamInfo() (object, error) { return object{"team": r.teamJSON()}, nil }

func (w *Workspace) teamJSON() object {
	team := object{"id": w.TeamID, "name": w.Name, "domain": w.Domain, "url": w.URL()}
	if w.EnterpriseID != "" {
		team["enterprise_id"], team["enterprise_name"] = w.EnterpriseID, w.Name
	}
	return team
}

func (r *request) emojiList() (object, error) { return object{"emoji": r.emoji}, nil }

func (r *request) botsInfo() (object, error) {
	bot := r.bots[r.arg("bot")]
	if bot == nil {
		return nil, refusal("bot_not_found")
	}
	return object{"bot": botJSON(bot)}, nil
}

func botJSON(bot *person) object {
	return object{"id": bot.BotID, "name": bot.Handle, "user_id": bot.ID, "app_id": appID, "deleted": bot.Deactivated}
}

func (r *request) groupsList() (object, error) {
	if r.freePlan {
		return nil, refusal("plan_upgrade_required")
	}
	return object{"usergroups": each(r.groups, func(g group) object {
		fields := object{
			"id": g.id, "team_id": r.TeamID, "handle": g.handle, "name": g.handle, "description": "",
			"is_usergroup": true, "is_external": false, "date_delete": 0, "user_count": len(g.members),
		}
		if r.flag("include_users") {
			fields["users"] = g.members
		}
		return fields
	})}, nil
}

func (r *request) groupMembers() (object, error) {
	for _, g := range r.groups {
		if g.id == r.arg("usergroup") {
			return object{"users": g.members}, nil
		}
	}
	return nil, refusal("no_such_subteam")
}
