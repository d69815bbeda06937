package files

import (
	"bytes"
	"context"
	"strings"

	"golang.org/x/net/html"

	"slackhand/helper/fault"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/slack"
)

// maxCanvasBytes leaves room for the markup around the mebibyte that a canvas may hold.
const maxCanvasBytes = 8 << 20

func (r *reading) canvas(ctx context.Context) (Part, error) {
	if err := r.team.NeedLogin("reading this canvas"); err != nil {
		return Part{}, err
	}
	answer, err := r.team.Slack.Call(r.waiting(ctx), "canvases.getContent", slack.Args{"canvas_id": r.ID})
	markdown := answer.Get("content").Str
	if fault.Is(err, fault.AuthFailed) {
		return Part{}, err
	}
	if err != nil || markdown == "" {
		var page bytes.Buffer
		if err := r.copyTo(ctx, &page, maxCanvasBytes); err != nil {
			return Part{}, err
		}
		root, err := html.Parse(&page)
		if err != nil {
			return Part{}, fault.New(fault.Invalid, "%s cannot be read: %w", r.Name, err).Then("open it in Slack: %s", r.Permalink)
		}
		markdown = htmlToMarkdown(root)
	}
	return Part{Text: r.withNames(r.waiting(ctx), markdown)}, nil
}

// mention is a person or conversation by ID: ![](@U1) in a canvas's Markdown, @U1 in its HTML and in a list's cells.
var mention = plaintext.Pattern(`!\[\]\((@[UW]|#[CG])[A-Z0-9]+\)|\B(@[UW]|#[CG])[A-Z0-9]{8,}\b`)

func (r *reading) withNames(ctx context.Context, text string) string {
	ids := map[byte][]string{}
	for _, found := range mention().FindAllString(text, -1) {
		found = strings.Trim(found, "![]()")
		ids[found[0]] = append(ids[found[0]], found[1:])
	}
	people, conversations := r.team.Directory.People(ctx, ids['@']), r.team.Directory.Conversations(ctx, ids['#'])
	return mention().ReplaceAllStringFunc(text, func(found string) string {
		found = strings.Trim(found, "![]()")
		if person, known := people[found[1:]]; known {
			return "@" + person.Name()
		}
		if name := conversations[found[1:]].Name; name != "" {
			return "#" + name
		}
		return found
	})
}
