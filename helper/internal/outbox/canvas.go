package outbox

import (
	"cmp"
	"context"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// Canvas asks for a change to the canvas ID, or without one for a new canvas.
type Canvas struct {
	Workspace, ID string
	Text          string // Markdown, of which only the mentions are converted

	Title, Channel string // of a new one

	Mode    string // append (the default), prepend or replace
	Section string // words of the one section that Mode applies to
}

// Canvas plans a write to a canvas.
func (b *Box) Canvas(ctx context.Context, request Canvas) (*Plan, error) {
	var p *planner
	var err error
	switch {
	case request.ID == "" && strings.TrimSpace(request.Title) != "" && request.Mode == "" && request.Section == "":
		p, err = b.newCanvas(ctx, request)
	case request.ID != "" && request.Title == "" && request.Channel == "":
		p, err = b.changeCanvas(ctx, request)
	default:
		err = fault.New(fault.Invalid, "a new canvas takes a title and a channel; a change takes the canvas, a mode and a section").
			Then("give a title to create one, or the canvas's ID to change one")
	}
	if err != nil {
		return nil, err
	}
	if _, err := p.finish(ctx); err != nil {
		return nil, err
	}
	// Markdown has too many ways to write an address for all to be made harmless, so a person looks.
	if mayHoldLink(p.Text + request.Title) {
		p.Unattended = false
	}
	return p.Plan, nil
}

var linkSyntax = plaintext.Pattern(`\]\(|\]:|</?\w[^>]*>`)

func mayHoldLink(markdown string) bool {
	return linkSyntax().MatchString(markdown) || markup.Defang(markdown) != markdown
}

// canvasText shows heading and text in the preview, and returns the text as Slack is to get it.
func (p *planner) canvasText(ctx context.Context, heading, text string) (string, error) {
	if err := p.setDocumentText(heading + text); err != nil {
		return "", err
	}
	composed, err := markup.Canvas(text, p.resolver(ctx))
	p.setMentions(composed)
	return composed.Parts[0].Text, err
}

func (b *Box) newCanvas(ctx context.Context, request Canvas) (p *planner, err error) {
	if request.Channel != "" {
		p, _, err = b.beginAt(ctx, request.Workspace, request.Channel, ActionCanvas, "Create a canvas in")
	} else if p, err = b.begin(request.Workspace, message.Target{}, ActionCanvas, "Create the canvas"); err == nil {
		p.Destination = excerpt(request.Title, longestTitle)
	}
	if err != nil {
		return nil, err
	}
	text, err := p.canvasText(ctx, "title: "+request.Title+"\n", request.Text)
	args := slack.Args{"title": request.Title, "channel_id": p.Channel}
	if text != "" {
		args["document_content"] = markdownContent(text)
	}
	p.route("canvases.create", args)
	if p.in.Account.Kind == account.Session && p.Channel == "" {
		p.route("files.createCanvas", slack.Args{"title": request.Title, "markdown": text})
	}
	return p, err
}

func markdownContent(text string) map[string]string {
	return map[string]string{"type": "markdown", "markdown": text}
}

// canvasModes gives each mode's verb, and its operation on a whole canvas and on a section.
var canvasModes = map[string]struct{ verb, onWhole, onSection string }{
	"append":  {"Append to the canvas", "insert_at_end", "insert_after"},
	"prepend": {"Prepend to the canvas", "insert_at_start", "insert_before"},
	"replace": {"Replace content of the canvas", "replace", "replace"},
}

func (b *Box) changeCanvas(ctx context.Context, request Canvas) (*planner, error) {
	name := cmp.Or(strings.ToLower(message.Trim(request.Mode)), "append")
	mode, known := canvasModes[name]
	deletes := strings.TrimSpace(request.Text) == ""
	switch {
	case !known:
		return nil, fault.New(fault.Invalid, "%.40q is not a mode", request.Mode).Suggest("append", "prepend", "replace")
	case deletes && (name != "replace" || request.Section == ""):
		return nil, fault.New(fault.Invalid, "the text is empty").Then("give Markdown; to delete a section, replace it with nothing")
	}
	p, canvas, err := b.beginDocument(ctx, request.Workspace, request.ID, ActionCanvas, mode.verb)
	if err != nil {
		return nil, err
	}
	if _, err := p.scanner.text(request.Section); err != nil {
		return nil, err
	}
	text, err := p.canvasText(ctx, "", request.Text)
	if err != nil {
		return nil, err
	}
	change := map[string]any{"operation": mode.onWhole, "document_content": markdownContent(text)}
	if request.Section != "" {
		section, err := p.section(ctx, request.Section)
		if err != nil {
			return nil, err
		}
		change["operation"], change["section_id"] = mode.onSection, section
		if deletes {
			change = map[string]any{"operation": "delete", "section_id": section}
		}
		p.Details = append(p.Details, "at the section with: "+request.Section)
	}
	if name == "replace" {
		content, err := canvas.Markdown(ctx)
		if err != nil {
			return nil, err
		}
		p.Was, p.Destroys = hash(content), content
		if request.Section != "" {
			p.Destroys = paragraphWith(content, request.Section)
		}
	}
	p.route("canvases.edit", slack.Args{"canvas_id": p.FileID, "changes": []any{change}})
	return p, nil
}

func (p *planner) section(ctx context.Context, words string) (string, error) {
	answer, err := p.in.Slack.Call(ctx, "canvases.sections.lookup", slack.Args{"canvas_id": p.FileID, "criteria": map[string]string{"contains_text": words}})
	switch sections := answer.Get("sections").Array(); {
	case err != nil:
		return "", withLoginHint(p.in, err)
	case len(sections) == 0:
		return "", fault.New(fault.NotFound, "no section of the canvas holds %q", words).Then("read the canvas, and quote a few of its words")
	case len(sections) > 1:
		return "", fault.New(fault.Ambiguous, "%d sections of the canvas hold %q", len(sections), words).Then("quote more words")
	default:
		return sections[0].Get("id").Str, nil
	}
}

// paragraphWith stands for a section, of which Slack gives only the ID.
func paragraphWith(content, words string) string {
	for paragraph := range strings.SplitSeq(content, "\n\n") {
		if strings.Contains(lettersAndDigits(strings.ToLower(paragraph)), lettersAndDigits(strings.ToLower(words))) {
			return paragraph
		}
	}
	return "the section with: " + words
}
