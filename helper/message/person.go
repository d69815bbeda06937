package message

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// Person is a member, a guest, a bot user or someone of another organisation.
type Person struct {
	ID          string `json:"id"`
	Handle      string `json:"handle"`
	DisplayName string `json:"display_name,omitempty"`
	RealName    string `json:"real_name,omitempty"`
	Email       string `json:"email,omitempty"`
	Title       string `json:"title,omitempty"`
	Status      string `json:"status,omitempty"`
	TimeZone    string `json:"time_zone,omitempty"`
	Team        string `json:"team,omitempty"`
	Bot         bool   `json:"bot,omitempty"`
	Deactivated bool   `json:"deactivated,omitempty"`
	Raw         string `json:"-"` // Slack's JSON object, from which all the above is read
}

// ParsePerson reads one of Slack's user objects.
func ParsePerson(raw string) Person {
	field := gjson.Parse(raw).Map()
	profile := field["profile"].Map()
	return Person{
		ID:          field["id"].Str,
		Handle:      field["name"].Str,
		DisplayName: profile["display_name"].Str,
		RealName:    cmp.Or(profile["real_name"].Str, field["real_name"].Str),
		Email:       profile["email"].Str,
		Title:       profile["title"].Str,
		Status:      profile["status_text"].Str,
		TimeZone:    field["tz"].Str,
		Team:        field["team_id"].Str,
		Bot:         field["is_bot"].Bool(),
		Deactivated: field["deleted"].Bool(),
		Raw:         raw,
	}
}

// Name is what to call the person. Slack leaves any of the names empty.
func (p Person) Name() string { return cmp.Or(p.DisplayName, p.Handle, p.RealName, p.ID) }

// Group is a user group, which a message mentions as @handle.
type Group struct {
	ID     string   `json:"id"`
	Handle string   `json:"handle"`
	Name   string   `json:"name"`
	Users  []string `json:"users,omitempty"`
}
