package message

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// Target is a place in Slack as a user names it. Exactly one of ID, Name,
// People and Glob is set.
type Target struct {
	ID     string   // a conversation's ID
	Name   string   // a channel's name, without the #
	People []string // the DM with one person, or the group DM with several: names or IDs
	Glob   string   // a pattern over channel names, as path.Match reads it

	Host    string // the host of a permalink, which selects the workspace
	Team    string // the team ID of a link into Slack's web client
	Message TS     // one message, and with it its thread
	Thread  TS     // that message's root, where the link names it
}

const maxTargetBytes = 2000

var (
	conversationID = regexp.MustCompile(`^[CDG][A-Z0-9]{8,}$|^[CDG][A-Z]*[0-9][A-Z0-9]*$`)
	personID       = regexp.MustCompile(`^[UW][A-Z0-9]{8,}$|^[UW][A-Z]*[0-9][A-Z0-9]*$`)
	archivesPath   = regexp.MustCompile(`^/(?:archives|messages)/([^/]+)(?:/p([0-9]+)([0-9]{6}))?/?$`)
	clientPath     = regexp.MustCompile(`^/client/([A-Z0-9]+)/([A-Z0-9]+)(?:/thread/([A-Z0-9]+)-([0-9.]+))?/?$`)
)

// IsConversationID reports whether text has the form of a conversation's ID.
func IsConversationID(text string) bool { return conversationID.MatchString(text) }

// IsPersonID reports whether text has the form of a user's ID.
func IsPersonID(text string) bool { return personID.MatchString(text) }

// Trim removes what copying and typing leave around a name: spaces, quotes and a BOM.
func Trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`“”‘’\ufeff\u200b", r)
	})
}

// ParseTarget reads #name, name, @person, "@one,@two", an ID, a glob, a
// permalink, or any conversation followed by /TS.
func ParseTarget(text string) (Target, error) {
	if len(text) > maxTargetBytes {
		return Target{}, fmt.Errorf("the target is longer than %d bytes", maxTargetBytes)
	}
	text = Trim(text)
	if strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") {
		// Slack's own markup for a link or mention: <#C1|name>.
		text, _, _ = strings.Cut(text[1:len(text)-1], "|")
	}
	if strings.Contains(text, "://") {
		return parseLink(text)
	}
	if strings.Contains(text, "slack.com/archives/") || strings.Contains(text, ".slack.com/") {
		return parseLink("https://" + text)
	}
	place, ts, inThread := strings.Cut(text, "/")
	target, err := parsePlace(Trim(place))
	if err != nil || !inThread {
		return target, err
	}
	if target.Glob != "" {
		return Target{}, errors.New("a thread lies in one conversation, so its target cannot be a pattern")
	}
	target.Message, err = parseMessageTS(Trim(ts))
	return target, err
}

func parsePlace(text string) (Target, error) {
	name := Trim(strings.TrimLeft(text, "#＃"))
	people := splitPeople(text)
	switch {
	case name == "" || len(people) == 0:
		return Target{}, errors.New("the target is empty")
	case IsConversationID(name):
		return Target{ID: name}, nil
	case strings.Contains(text, "@") || IsPersonID(text):
		return Target{People: people}, nil
	case strings.ContainsAny(name, "*?["):
		return Target{Glob: strings.ToLower(name)}, nil
	}
	return Target{Name: strings.ToLower(name)}, nil
}

func splitPeople(text string) (people []string) {
	for part := range strings.SplitSeq(strings.ReplaceAll(text, " @", ",@"), ",") {
		if person := PersonName(part); person != "" {
			people = append(people, person)
		}
	}
	return people
}

// PersonName returns the name or ID in what was typed for a person: ana, @ana or <@U1|ana>.
func PersonName(typed string) string {
	name, _, _ := strings.Cut(Trim(typed), "|")
	if !strings.HasPrefix(name, "<") {
		name = typed // a display name may hold a bar
	}
	return Trim(strings.TrimLeft(strings.Trim(Trim(name), "<>"), "@"))
}

// spaceBetween finds the spaces that cannot be part of a name.
var spaceBetween = strings.NewReplacer(" #", "\n#", " https://", "\nhttps://", " @", ",@")

// SplitTargets separates the targets of a list at commas, line ends, and spaces
// before a #, an @ or a link. It leaves @ana,@bob whole, which is one group DM.
func SplitTargets(list string) (targets []string) {
	for line := range strings.Lines(spaceBetween.Replace(list)) {
		afterPerson := false
		for part := range strings.SplitSeq(Trim(line), ",") {
			isPerson := strings.HasPrefix(part, "@")
			if afterPerson && isPerson {
				targets[len(targets)-1] += "," + part
			} else if part = Trim(part); part != "" {
				targets = append(targets, part)
			}
			afterPerson = strings.HasPrefix(part, "@")
		}
	}
	return targets
}

// parseMessageTS also takes a permalink's form, p1792500000000100.
func parseMessageTS(text string) (TS, error) {
	if digits := strings.TrimPrefix(text, "p"); len(digits) == 16 && !strings.Contains(digits, ".") {
		text = digits[:10] + "." + digits[10:]
	}
	ts, err := ParseTS(text)
	if err == nil && ts == 0 {
		err = errors.New("no message has the timestamp 0")
	}
	return ts, err
}

func parseLink(text string) (Target, error) {
	link, err := url.Parse(strings.ReplaceAll(strings.TrimRight(text, ".,;)"), "&amp;", "&"))
	if err != nil {
		return Target{}, errors.New("the link is not a valid URL")
	}
	if match := clientPath.FindStringSubmatch(link.Path); match != nil {
		if match[3] == "" {
			return Target{Team: match[1], ID: match[2]}, nil
		}
		ts, err := parseMessageTS(match[4])
		return Target{Team: match[1], ID: match[3], Message: ts, Thread: ts}, err
	}
	match := archivesPath.FindStringSubmatch(link.Path)
	if match == nil {
		return Target{}, errors.New("the link does not point to a Slack conversation or message")
	}
	target := Target{Host: strings.ToLower(link.Host), ID: match[1]}
	if !IsConversationID(target.ID) { // old links name the channel
		target.ID, target.Name = "", strings.ToLower(match[1])
	}
	if match[2] != "" {
		target.Thread = OptionalTS(link.Query().Get("thread_ts"))
		target.Message, err = parseMessageTS(match[2] + "." + match[3])
	}
	return target, err
}

// Permalink builds a message's link from its workspace's address.
func Permalink(workspaceURL, channel string, ts, thread TS) string {
	link := strings.TrimSuffix(workspaceURL, "/") + "/archives/" + channel + "/p" + strings.Replace(ts.String(), ".", "", 1)
	if thread != 0 && thread != ts {
		link += "?thread_ts=" + thread.String() + "&cid=" + channel
	}
	return link
}
