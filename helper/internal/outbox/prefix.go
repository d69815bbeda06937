package outbox

import (
	"strings"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/message"
)

// Author says whom a text is marked as coming from.
type Author struct {
	Model    string // named in the prefix
	NoPrefix bool   // the user's own words
}

var (
	modelForm  = plaintext.Pattern(`^[\pL\pN][\pL\pN ._/:@+,()\[\]-]*$`)
	prefixName = plaintext.Pattern(`^ ([^\n]{1,60}?):(?: |\n|$)`)
	// knownModel is a family's name, and what follows it in the manner of a version.
	knownModel = plaintext.Pattern(`^(?:\S*[/._-])?(?i:claude|opus|sonnet|haiku|gpt|codex|o\d|gemini|gemma|llama|mistral|qwen|deepseek|grok|kimi|glm|model)\S*` +
		`(?: (?:[\d(]\S*|(?i:opus|sonnet|haiku|code|codex|pro|flash|mini)))*$`)
)

// prefix returns what each message starts with, and the text without any prefix that it came with.
func (a Author) prefix(mark, text string) (string, string, error) {
	const longestModel, longestMark = 60, 40
	model := markup.OneLine(message.Trim(a.Model))
	if model != "" && (len(model) > longestModel || !modelForm().MatchString(model) || len(markup.Addresses(model)) > 0) {
		return "", "", fault.New(fault.Invalid, "%.80q is not the name of a model", a.Model).Then("give a short one, such as opus")
	}
	if mark = strings.TrimSuffix(markup.OneLine(mark), ":"); strings.HasPrefix(mark, ":") {
		mark += ":" // an emoji's name
	}
	if utf8.RuneCountInString(mark) > longestMark {
		return "", "", fault.New(fault.Invalid, "writes.prefix is longer than %d characters", longestMark).Then("shorten it")
	}
	if mark == "" {
		return "", text, nil
	}
	for before := ""; before != text; {
		before = text
		// Slack hands the default mark back by its name.
		text = unprefixed(unprefixed(text, mark, model), strings.ReplaceAll(mark, "🤖", ":robot_face:"), model)
	}
	if a.NoPrefix {
		return "", text, nil
	}
	return strings.TrimSpace(mark+" "+model) + ":", text, nil
}

// unprefixed takes one prefix off. Words that may not be a model's name stay, as in "🤖 Update: done".
func unprefixed(text, mark, model string) string {
	rest, marked := strings.CutPrefix(strings.TrimLeft(text, " \n"), mark)
	if !marked {
		return text
	}
	if after, ok := strings.CutPrefix(rest, ":"); ok {
		return strings.TrimPrefix(after, " ")
	}
	name := prefixName().FindStringSubmatch(rest)
	switch {
	case name == nil:
		return text
	case name[1] == model || knownModel().MatchString(name[1]):
		return rest[len(name[0]):]
	}
	return rest[1:]
}
