package hosts

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"slackhand/helper/fault"
)

type object = map[string]any

// Part says what a change is for.
type Part string

// The parts of an installation.
const (
	Links        Part = "links"
	Registration Part = "registration"
	Dialog       Part = "dialog"
	Permissions  Part = "permissions"
)

// change is one thing that slackhand puts among an agent's files.
type change struct {
	Part  Part     `json:"part"`
	Kind  kind     `json:"kind"`
	Path  string   `json:"path"`
	Keys  []string `json:"keys,omitempty"` // the place inside a settings file
	Value any      `json:"value"`          // in the types that encoding/json decodes to
}

type kind string

const (
	linkKind   kind = "link"   // a symbolic link to Value
	fileKind   kind = "file"   // a file that holds Value
	memberKind kind = "member" // a member of a JSON object
	ruleKind   kind = "rule"   // the same, where a later key may overrule it
	itemKind   kind = "item"   // an element of a JSON array
	tableKind  kind = "table"  // a TOML table
)

// editor carries out one kind of change.
type editor interface {
	// get returns what is at the change's place now, or nil.
	get(c change) (any, error)
	// put replaces that with the change's value, and notes what it had to create.
	put(c change, made *scaffolding) error
	remove(c change) error
}

var editors = map[kind]editor{
	linkKind:   linkEditor{},
	fileKind:   fileEditor{},
	memberKind: jsonEditor{},
	ruleKind:   jsonEditor{},
	itemKind:   jsonEditor{},
	tableKind:  tomlEditor{},
}

// String names the change's place.
func (c change) String() string {
	switch {
	case c.Kind == itemKind:
		return c.Path + ": " + strings.Join(c.Keys, ".") + " " + c.Value.(string)
	case len(c.Keys) > 0:
		return c.Path + ": " + strings.Join(c.Keys, ".")
	}
	return c.Path
}

func (c change) samePlace(other change) bool { return c.String() == other.String() }

// state is how a change's place compares with what is wanted there.
type state int

const (
	absent   state = iota
	current        // as wanted
	outdated       // slackhand's own, but not as wanted
	foreign        // someone else's
)

// inspect compares a wanted change with its place. For an outdated entry it
// returns the change with the user's own additions kept, such as a timeout.
func inspect(want change, recorded []change) (change, state, error) {
	have, err := editors[want.Kind].get(want)
	switch {
	case err != nil || have == nil:
		return want, absent, err
	case covers(have, want.Value) && want.Kind == ruleKind && overruled(want):
		return want, outdated, nil
	case covers(have, want.Value):
		return want, current, nil
	case !slices.ContainsFunc(recorded, func(old change) bool { return old.samePlace(want) && old.owns(have) }):
		return want, foreign, nil
	}
	if entry, ok := have.(object); ok {
		maps.Copy(entry, want.Value.(object))
		want.Value = entry
	}
	return want, outdated, nil
}

// covers reports whether have is want, perhaps with more keys.
func covers(have, want any) bool {
	wanted, isObject := want.(object)
	if !isObject {
		return reflect.DeepEqual(have, want)
	}
	had, _ := have.(object)
	for key, value := range wanted {
		if !reflect.DeepEqual(had[key], value) {
			return false
		}
	}
	return true
}

// owns reports whether have is still what this recorded change put there. A
// server entry stays slackhand's for as long as it runs the same program.
func (c change) owns(have any) bool {
	if program(c.Value) != "" {
		return program(have) == program(c.Value)
	}
	return covers(have, c.Value)
}

func program(server any) string {
	entry, _ := server.(object)
	command := entry["command"]
	if words, ok := command.([]any); ok && len(words) > 0 {
		command = words[0]
	}
	name, _ := command.(string)
	return name
}

// essential reports whether slackhand cannot work safely without the change.
func (c change) essential() bool { return c.Part == Registration || c.Part == Dialog }

// taken is the refusal to go on when an essential place holds something else.
func taken(place change) error {
	return fault.New(fault.Invalid, "%s is not slackhand's, and was left alone", place).
		Then("rename or remove it, then run `slackhand install` again")
}

// noOtherServer fails if a file that the agent also reads has a server of our
// name that runs something else.
func (m Machine) noOtherServer(path, section string) error {
	place := change{Kind: memberKind, Path: path, Keys: []string{section, serverName}}
	have, err := jsonEditor{}.get(place)
	if have != nil && program(have) != m.Binary {
		return taken(place)
	}
	return err
}
