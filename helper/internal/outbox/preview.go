package outbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"slackhand/helper/internal/markup"
)

// Preview is all that a person needs to judge a write.
type Preview struct {
	Action      Action    `json:"action"`
	Workspace   string    `json:"workspace"`
	As          string    `json:"as"`
	Verb        string    `json:"verb"`        // the words before the destination, such as "Post to"
	Destination string    `json:"destination"` // such as #ops, @ana, or a canvas
	Details     []string  `json:"details,omitempty"`
	At          time.Time `json:"at,omitzero"` // when Slack is to post it
	Text        string    `json:"text,omitempty"`
	Destroys    string    `json:"destroys,omitempty"`
	Pings       []string  `json:"pings,omitempty"`
	Unresolved  []string  `json:"unresolved,omitempty"` // @names that stay text
	Links       []string  `json:"links,omitempty"`
	Files       []File    `json:"files,omitempty"`
	Notice      string    `json:"notice,omitempty"` // a fixed text that is approved for later

	Outsiders  bool     `json:"outsiders,omitempty"`  // people of other organisations read it
	MassPings  []string `json:"mass_pings,omitempty"` // @here, @channel and @everyone
	Fetches    bool     `json:"fetches,omitempty"`    // Slack has no switch to keep it from fetching Links
	Secrets    []string `json:"secrets,omitempty"`    // what looks like one, and where
	Unattended bool     `json:"unattended,omitempty"` // writes.auto covers it
}

// Heading says in one line what is done, where and as whom.
func (p Preview) Heading() string {
	return markup.OneLine(fmt.Sprintf("%s %s in %s, as %s", p.Verb, p.Destination, p.Workspace, p.As))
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
			lines = append(lines, label+markup.OneLine(value))
		}
	}
	block := func(label, text string) {
		if text != "" {
			lines = append(lines, label+"\n  "+strings.ReplaceAll(markup.Printable(shorten(text)), "\n", "\n  "))
		}
	}
	if !p.At.IsZero() {
		add("at: ", When(p.At))
	}
	add("", p.Details...)
	if len(p.Unresolved) > 0 {
		add("plain text, which pings nobody: ", strings.Join(p.Unresolved, ", "))
	}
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
		warnings = append(warnings, "looks like a secret: "+markup.OneLine(secret))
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

func excerpt(text string, length int) string {
	if text = markup.OneLine(text); utf8.RuneCountInString(text) > length {
		return fmt.Sprintf("%.*s…", length, text)
	}
	return text
}

func lettersAndDigits(text string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return char
		}
		return -1
	}, text)
}
