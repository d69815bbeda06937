package outbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
)

var placeName = plaintext.Pattern(`[#@][\pL\pN_-]+`)

// checkShown makes sure that a person who read shown knew what they approved.
// It must hold the essentials, and may not bury them or name another place.
func (p *Plan) checkShown(shown string) error {
	const leeway = 600 // bytes of the agent's own
	refuse := func(format string, args ...any) error {
		return fault.New(fault.Invalid, "not sent: shown "+format, args...).Then("call confirm_write again with this as shown:\n%s", p.Brief())
	}
	if shown = spelledOut(shown); shown == spelledOut(p.Brief()) {
		return nil
	}
	if len(shown) > len(p.String())+leeway {
		return refuse("is much longer than the preview")
	}
	// The text is taken out, so that a place named in it does not count as the destination.
	rest, found := shown, p.Text == ""
	for _, text := range []string{p.Text, abridged(p.Text), p.Source} {
		if at := strings.LastIndex(shown, spelledOut(text)); !found && text != "" && at >= 0 {
			rest, found = shown[:at]+" "+shown[at+len(spelledOut(text)):], true
		}
	}
	if !found {
		return refuse("does not repeat the text")
	}
	textless := p.Preview
	textless.Text = ""
	named, allowed := placeName().FindAllString(rest, -1), placeName().FindAllString(textless.String()+" "+textless.Brief(), -1)
	if at := slices.IndexFunc(named, func(name string) bool { return !slices.Contains(allowed, name) }); at >= 0 {
		return refuse("names %s, which is no part of this write", named[at])
	}
	for _, essential := range p.essentials() {
		isUnnamed := placeName().FindString(essential) == essential && essential != "" && !slices.Contains(named, essential)
		if isUnnamed || !strings.Contains(strings.ToLower(rest), strings.ToLower(spelledOut(essential))) {
			return refuse("leaves out %q", essential)
		}
	}
	return nil
}

// essentials are what a dialog must show beside the text.
func (p *Plan) essentials() []string {
	essentials := append([]string{p.Destination}, p.warnings()...)
	if p.Action == ActionEdit || p.Action == ActionDelete {
		essentials = append(essentials, string(p.Action))
	}
	if p.Text == "" || p.Action == ActionCanvas || p.Action == ActionList {
		essentials = append(essentials, abridged(p.Destroys))
	}
	if abridged(p.Text) != p.Text { // its end is not shown
		essentials = append(essentials, strings.Join(p.Pings, ", "))
		if p.Fetches {
			essentials = append(essentials, abridged(strings.Join(p.Links, "\n")))
		}
	}
	for _, file := range p.Files {
		essentials = append(essentials, filepath.Base(cmp.Or(file.Path, file.Name)))
	}
	return essentials
}

// spelledOut is not markup.OneLine, to which a carriage return is a space: in the agent's dialog one could overwrite the line.
func spelledOut(text string) string { return strings.Join(strings.Fields(markup.Printable(text)), " ") }
