package outbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
)

// Preview is all that a person needs to judge a write.
type Preview struct {
	Action      Action   `json:"action"`
	Workspace   string   `json:"workspace"`
	As          string   `json:"as"`
	Verb        string   `json:"verb"`        // the words before the destination, such as "Post to"
	Destination string   `json:"destination"` // such as #ops, @ana, or a canvas
	Details     []string `json:"details,omitempty"`
	Text        string   `json:"text,omitempty"`
	Destroys    string   `json:"destroys,omitempty"`
	Pings       []string `json:"pings,omitempty"`
	Links       []string `json:"links,omitempty"`
	Files       []File   `json:"files,omitempty"`
	Notice      string   `json:"notice,omitempty"` // a fixed text that is approved for later

	Outsiders  bool     `json:"outsiders,omitempty"`  // people of other organisations read it
	MassPings  []string `json:"mass_pings,omitempty"` // @here, @channel and @everyone
	Fetches    bool     `json:"fetches,omitempty"`    // Slack has no switch to keep it from fetching Links
	Secrets    []string `json:"secrets,omitempty"`    // what looks like one, and where
	Unattended bool     `json:"unattended,omitempty"` // writes.auto covers it
}

// Heading says in one line what is done, where and as whom.
func (p Preview) Heading() string {
	return oneLine(fmt.Sprintf("%s %s in %s, as %s", p.Verb, p.Destination, p.Workspace, p.As))
}

// Top is the heading and the warnings.
func (p Preview) Top() string {
	return strings.Join(append([]string{p.Heading()}, p.warnings()...), "\nWARNING: ")
}

// String is the whole preview. Only slackhand's own words start a line.
func (p Preview) String() string { return p.render(func(text string) string { return text }) }

// Brief is the preview with each long text cut to its start, length and hash.
func (p Preview) Brief() string { return p.render(abridged) }

var massPings = map[string]string{
	"@here":     "every active member of the conversation",
	"@channel":  "every member of the conversation",
	"@everyone": "everyone in the workspace",
}

func (p Preview) render(shorten func(string) string) string {
	lines := []string{p.Top()}
	add := func(label string, values ...string) {
		for _, value := range values {
			lines = append(lines, label+oneLine(value))
		}
	}
	block := func(label, text string) {
		if text != "" {
			lines = append(lines, label+"\n  "+strings.ReplaceAll(markup.Printable(shorten(text)), "\n", "\n  "))
		}
	}
	add("", p.Details...)
	if len(p.Pings) > 0 {
		add("pings: ", strings.Join(p.Pings, ", "))
	}
	for _, file := range p.Files {
		add("file: ", fmt.Sprintf("%s (%s, sha256 %.12s)", cmp.Or(file.Path, file.Name), humanize.IBytes(uint64(file.Size)), file.SHA256))
	}
	if p.Fetches {
		block("links, which Slack may fetch:", strings.Join(p.Links, "\n"))
	} else {
		block("links:", strings.Join(p.Links, "\n"))
	}
	block("destroys:", p.Destroys)
	block("also approves this notice, at most once a day:", p.Notice)
	block("text:", p.Text)
	return strings.Join(lines, "\n")
}

func (p Preview) warnings() (warnings []string) {
	for _, secret := range p.Secrets {
		warnings = append(warnings, "looks like a secret: "+oneLine(secret))
	}
	if p.Outsiders {
		warnings = append(warnings, "people outside your organisation will read this")
	}
	for _, ping := range p.MassPings {
		warnings = append(warnings, ping+" notifies "+massPings[ping])
	}
	if p.Fetches && len(p.Links) > 0 {
		warnings = append(warnings, "link previews cannot be switched off here, so Slack may fetch each link")
	}
	return warnings
}

const (
	// longestShown is the most characters of a text that a dialog has to repeat.
	longestShown = 2000
	// startShown is how many of a longer one it repeats.
	startShown = 1000
)

func abridged(text string) string {
	length := utf8.RuneCountInString(text)
	if length <= longestShown {
		return text
	}
	return fmt.Sprintf("%.*s\n… %d characters in all, sha256 %.16s", startShown, text, length, hash(text))
}

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func oneLine(text string) string { return strings.Join(strings.Fields(markup.Printable(text)), " ") }

func excerpt(text string, length int) string {
	if text = oneLine(text); utf8.RuneCountInString(text) > length {
		return fmt.Sprintf("%.*s…", length, text)
	}
	return text
}

var placeName = regexp.MustCompile(`[#@][\pL\pN_-]+`)

// checkShown makes sure that a person who read shown knew what they approved.
// It must hold the essentials, and may not bury them or name another place.
func (p *Plan) checkShown(shown string) error {
	const leeway = 600 // characters of the agent's own
	shown, brief := oneLine(shown), oneLine(p.Brief())
	refuse := func(format string, args ...any) error {
		return fault.New(fault.Invalid, "not sent: shown "+format, args...).Then("call confirm_write again with this as shown:\n%s", p.Brief())
	}
	if len(shown) > len(p.String())+leeway {
		return refuse("is much longer than the preview")
	}
	allowed := placeName.FindAllString(p.String()+" "+p.Source, -1)
	for _, name := range placeName.FindAllString(strings.Replace(shown, brief, "", 1), -1) {
		if !slices.Contains(allowed, name) {
			return refuse("names %s, which is no part of this write", name)
		}
	}
	// The text is taken out first, so that a place named in it does not count as the destination.
	rest, found := shown, p.Text == ""
	for _, text := range []string{p.Text, abridged(p.Text), p.Source} {
		if at := strings.LastIndex(shown, oneLine(text)); !found && text != "" && at >= 0 {
			rest, found = shown[:at]+" "+shown[at+len(oneLine(text)):], true
		}
	}
	if !found {
		return refuse("does not repeat the text")
	}
	for _, essential := range p.essentials() {
		if !strings.Contains(strings.ToLower(rest), strings.ToLower(oneLine(essential))) {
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
	if p.Fetches && abridged(p.Text) != p.Text {
		essentials = append(essentials, abridged(strings.Join(p.Links, "\n")))
	}
	for _, file := range p.Files {
		essentials = append(essentials, filepath.Base(cmp.Or(file.Path, file.Name)))
	}
	return essentials
}
