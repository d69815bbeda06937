package slacksim

import (
	"cmp"
	"slices"
	"strings"
)

// Person is a member of the workspace, a bot user or an outsider.
type Person struct {
	ID          string // made up when empty
	Handle      string
	DisplayName string
	RealName    string
	Email       string
	Title       string
	Status      string
	TimeZone    string // UTC when empty; Slack's search reads dates in it
	BotID       string // set for a bot user
	Deactivated bool
	External    bool              // of another organisation, so absent from users.list
	Fields      map[string]string // custom profile fields, by label
}

type person struct {
	Person
	joined []*conversation
	saved  []hit // newest first
}

type group struct {
	id, handle string
	members    []string
}

// roster holds who is in the workspace.
type roster struct {
	people      map[string]*person
	personOrder []*person
	bots        map[string]*person // by bot ID
	groups      []group
	fieldLabels []string
	emoji       map[string]string
}

const slackbot = "USLACKBOT"

func newRoster() roster {
	return roster{
		people: map[string]*person{slackbot: {Person: Person{ID: slackbot, Handle: "slackbot", RealName: "Slackbot"}}},
		bots:   map[string]*person{},
		emoji:  map[string]string{},
	}
}

// AddPerson adds a member with the address handle@example.com and, as is
// common, no display name. It returns the user ID.
func (w *Workspace) AddPerson(handle string) string {
	return w.PutPerson(Person{Handle: handle, RealName: handle, Email: handle + "@example.com"})
}

// AddBot adds an app's bot user and returns its user ID.
func (w *Workspace) AddBot(name string) string {
	defer w.lock()()
	return w.putPerson(Person{Handle: name, RealName: name, BotID: w.newID("B")})
}

// PutPerson adds a person, or replaces the one with that ID. It returns the ID.
func (w *Workspace) PutPerson(p Person) string {
	defer w.lock()()
	return w.putPerson(p)
}

func (w *Workspace) putPerson(p Person) string {
	switch {
	case p.ID != "":
	case w.EnterpriseID != "":
		p.ID = w.newID("W")
	default:
		p.ID = w.newID("U")
	}
	stored := w.people[p.ID]
	if stored == nil {
		stored = &person{}
		w.people[p.ID] = stored
		w.personOrder = append(w.personOrder, stored)
	}
	stored.Person = p
	if p.BotID != "" {
		w.bots[p.BotID] = stored
	}
	for label := range p.Fields {
		if !slices.Contains(w.fieldLabels, label) {
			w.fieldLabels = append(w.fieldLabels, label)
		}
	}
	return p.ID
}

// Person returns the person with that ID.
func (w *Workspace) Person(id string) Person {
	defer w.lock()()
	return must(w.people, "person", id).Person
}

// People returns everyone, in the order added.
func (w *Workspace) People() []Person {
	defer w.lock()()
	return each(w.personOrder, func(p *person) Person { return p.Person })
}

// AddGroup adds a user group and returns its ID.
func (w *Workspace) AddGroup(handle string, members ...string) string {
	defer w.lock()()
	id := w.newID("S")
	w.groups = append(w.groups, group{id, handle, append([]string{}, members...)})
	return id
}

// AddEmoji adds a custom emoji. Its value is a URL or "alias:other".
func (w *Workspace) AddEmoji(name, value string) {
	defer w.lock()()
	w.emoji[name] = value
}

func (w *Workspace) personNamed(name string) *person {
	for _, p := range w.personOrder {
		if strings.EqualFold(p.Handle, name) || strings.EqualFold(p.DisplayName, name) {
			return p
		}
	}
	return nil
}

func (r *request) personJSON(p *person) object {
	profile := r.profileJSON(p)
	return object{
		"id": p.ID, "team_id": profile["team"], "name": p.Handle, "real_name": p.RealName, "profile": profile,
		"deleted": p.Deactivated, "is_bot": p.BotID != "", "tz": cmp.Or(p.TimeZone, "UTC"), "color": "5b89d5",
		"is_admin": false, "is_owner": false, "is_primary_owner": false, "is_restricted": false,
		"is_ultra_restricted": false, "is_app_user": false, "updated": 0,
	}
}

func (r *request) profileJSON(p *person) object {
	profile := object{
		"real_name": p.RealName, "real_name_normalized": p.RealName,
		"display_name": p.DisplayName, "display_name_normalized": p.DisplayName,
		"title": p.Title, "status_text": p.Status, "team": r.TeamID,
	}
	if p.External {
		profile["team"] = outsideTeam
	}
	if p.Email != "" && r.login.may("users:read.email") {
		profile["email"] = p.Email
	}
	if p.BotID != "" {
		profile["bot_id"], profile["api_app_id"] = p.BotID, appID
	}
	return profile
}

const (
	outsideTeam = "T0OUTSIDE00"
	appID       = "A0SLACKSIM0"
)
