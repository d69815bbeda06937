package export

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/message"
)

const (
	peopleList, gridPeopleList = "users.json", "org_users.json"
	// teamList is not Slack's. It names the team of an export that Write made.
	teamList = "team.json"
)

// conversationLists says which file lists each kind, and the flag that Slack's
// API would give its conversations.
var conversationLists = map[message.Kind]struct{ name, flag string }{
	message.Public:  {"channels.json", ""},
	message.Private: {"groups.json", "is_private"},
	message.GroupDM: {"mpims.json", "is_mpim"},
	message.DM:      {"dms.json", "is_im"},
}

func listFlag(name string) (flag string, isList bool) {
	for _, list := range conversationLists {
		if list.name == name {
			return list.flag, true
		}
	}
	return "", name == peopleList || name == gridPeopleList || name == teamList
}

// folder holds the days of one conversation.
type folder struct {
	root, name string
	channel    string
	damaged    bool
	days       []file
}

// day is one file of messages.
type day struct {
	file
	date   string
	folder *folder
}

func (f file) base() string { return f.name[strings.LastIndexByte(f.name, '/')+1:] }

func (f file) date() string { return f.base()[:len(time.DateOnly)] }

// isDay also takes a copy, such as "2020-03-01 (1).json".
func (f file) isDay() bool {
	if len(f.base()) <= len(time.DateOnly) || !strings.EqualFold(path.Ext(f.name), ".json") {
		return false
	}
	_, err := time.Parse(time.DateOnly, f.date())
	return err == nil
}

// root is a folder with lists: the export's top, or one workspace of an organisation.
type root struct {
	channels map[string]string // IDs by folderKey
	teams    votes
}

// survey reads the lists and finds each folder's conversation.
func (e *Export) survey(files []file) error {
	roots := map[string]*root{}
	listed := map[string]bool{}
	var rest []file
	for _, f := range files {
		name := strings.ToLower(f.base())
		flag, isList := listFlag(name)
		if !isList {
			rest = append(rest, f)
			continue
		}
		at := path.Dir(f.name)
		if roots[at] == nil {
			roots[at] = &root{map[string]string{}, votes{}}
		}
		if err := e.readList(f, name, flag, roots[at], listed); err != nil {
			return invalid("the export's %s cannot be read: %w", f.name, err).Then("download the export again")
		}
	}
	folders := e.gather(rest, roots)
	if len(folders) == 0 && len(e.Conversations) == 0 {
		return invalid("this is not a Slack export: it has no channels.json with folders of days beside it").Then(whatToGive)
	}
	e.place(folders, roots)
	for _, in := range folders {
		for _, f := range in.days {
			e.days = append(e.days, day{f, f.date(), in})
		}
		in.days = nil
	}
	// In time order the archive's tables grow at their ends.
	slices.SortFunc(e.days, func(a, b day) int { return strings.Compare(a.date, b.date) })
	e.findNewest()
	return e.findTeam(roots)
}

func (e *Export) readList(f file, name, flag string, in *root, listed map[string]bool) error {
	for raw, err := range e.objects(f) {
		if err != nil {
			return err
		}
		id := gjson.Get(raw, "id").Str
		switch {
		case !isFolderName(id):
			e.skip(f.name, "an item has no usable id")
		case name == teamList:
			e.TeamID, e.rewritten = id, true
		case name == peopleList || name == gridPeopleList:
			person := message.ParsePerson(raw)
			if in.teams.add(person.Team); !listed[id] {
				e.People = append(e.People, person)
			}
		default:
			if flag != "" {
				raw, _ = sjson.Set(raw, flag, true) // fails only for a malformed path
			}
			conversation := message.ParseConversation(raw)
			for _, former := range gjson.Get(raw, "previous_names").Array() {
				in.channels[folderKey(former.Str)] = cmp.Or(in.channels[folderKey(former.Str)], id)
			}
			in.channels[folderKey(conversation.Name)], in.channels[folderKey(id)] = id, id
			if !listed[id] {
				e.Conversations = append(e.Conversations, conversation)
			}
		}
		listed[id] = true
	}
	return nil
}

// gather sorts days into folders, and reports every other file.
func (e *Export) gather(files []file, roots map[string]*root) (folders []*folder) {
	byPath := map[string]*folder{}
	reported := map[string]bool{}
	for _, f := range files {
		if in := byPath[path.Dir(f.name)]; in != nil && f.isDay() {
			in.days = append(in.days, f)
			continue
		}
		top, inside := path.Dir(f.name), f.base()
		for roots[top] == nil && top != "." {
			top, inside = path.Dir(top), path.Base(top)+"/"+inside
		}
		name := path.Dir(inside)
		// A canvas's title may hold a slash.
		if f.isDay() && roots[top] != nil && name != "." && (!strings.Contains(name, "/") || canvasID(name) != "") {
			in := &folder{root: top, name: name, days: []file{f}}
			byPath[path.Dir(f.name)], folders = in, append(folders, in)
			continue
		}
		shown := f.name
		if outer, _, nested := strings.Cut(inside, "/"); nested && !f.isDay() && outer == "__MACOSX" {
			shown = path.Join(top, outer)
		} else if f.isDay() && name != "." {
			shown = path.Dir(f.name)
		}
		if !reported[shown] {
			reported[shown] = true
			e.skip(shown, "not a list of people or conversations, nor a day in a conversation's folder")
		}
	}
	return folders
}

// findNewest looks at the last day that has messages.
func (e *Export) findNewest() {
	var newest message.TS
	for i, d := range slices.Backward(e.days) {
		if newest != 0 && d.date != e.days[i+1].date {
			break
		}
		for record := range e.peek(d.file) {
			newest = max(newest, record.TS)
		}
	}
	e.Newest = newest.Time()
}

// votes counts team IDs, since an export also holds people of other teams.
type votes map[string]int

func (v votes) add(team string) {
	if team != "" {
		v[team]++
	}
}

func (v votes) winner() (team string) {
	for _, candidate := range slices.Sorted(maps.Keys(v)) {
		if v[candidate] > v[team] {
			team = candidate
		}
	}
	return team
}

func (e *Export) findTeam(roots map[string]*root) error {
	const sampledDays = 200
	all, isGrid := votes{}, false
	for at, in := range roots {
		all.add(in.teams.winner())
		isGrid = isGrid || path.Base(path.Dir(at)) == "teams"
	}
	teams := slices.Sorted(maps.Keys(all))
	if isGrid {
		e.gridTeams = teams
	} else if len(teams) > 1 {
		return invalid("this holds exports of several workspaces (%s)", strings.Join(teams, ", ")).Then("import them one at a time")
	}
	for i := 0; len(teams) == 0 && i < len(e.days); i += 1 + len(e.days)/sampledDays {
		for record := range e.peek(e.days[i].file) {
			all.add(cmp.Or(gjson.Get(record.Raw, "team").Str, gjson.Get(record.Raw, "user_profile.team").Str))
		}
	}
	e.TeamID = cmp.Or(e.TeamID, all.winner())
	return nil
}

// IsOf reports whether the export may be of a team. Where either is unknown, it may.
func (e *Export) IsOf(teamID string) bool {
	return teamID == "" || e.TeamID == "" || teamID == e.TeamID || slices.Contains(e.gridTeams, teamID)
}
