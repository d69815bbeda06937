package outbox

import (
	"cmp"
	"context"
	"html"
	"io"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Canvas asks for a change to the canvas ID, or without one for a new canvas.
type Canvas struct {
	Workspace, ID string
	Text          string // Markdown, which Slack takes as it is

	Title, Channel string // of a new one

	Mode    string // append (the default), prepend or replace
	Section string // words of the one section that Mode applies to
}

// Canvas plans a write to a canvas.
func (b *Box) Canvas(ctx context.Context, request Canvas) (*Plan, error) {
	var p *planner
	var err error
	switch isNew := request.ID == ""; {
	case isNew && (request.Title == "" || request.Mode != "" || request.Section != ""), !isNew && request.Title+request.Channel != "":
		err = fault.New(fault.Invalid, "a new canvas takes a title and a channel; a change takes the canvas, a mode and a section")
	case isNew:
		p, err = b.newCanvas(ctx, request)
	default:
		p, err = b.changeCanvas(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	for _, mention := range canvasMention().FindAllStringSubmatch(request.Text, maxNames) {
		person := p.in.Directory.People(ctx, mention[1:])[mention[1]]
		p.ping(markup.Person, cmp.Or(person.Name(), mention[1]))
	}
	if _, err := p.finish(ctx); err != nil {
		return nil, err
	}
	// Markdown has too many ways to write an address for all to be made harmless, so a person looks.
	if linked := p.Text + request.Title; strings.Contains(linked, "](") || strings.Contains(linked, "]:") || anyTag().MatchString(linked) || markup.Defang(linked) != linked {
		p.Unattended = false
	}
	return p.Plan, nil
}

var (
	canvasMention = pattern(`!\[\]\(@(\w+)\)`)
	anyTag        = pattern(`</?\w[^>]*>`)
	paragraphEnd  = pattern(`</(?:p|h\d|li|tr|pre)>\s*`)
)

func (b *Box) newCanvas(ctx context.Context, request Canvas) (p *planner, err error) {
	if request.Channel != "" {
		p, _, err = b.beginAt(ctx, request.Workspace, request.Channel, ActionCanvas, "Create a canvas in")
	} else if p, err = b.begin(request.Workspace, message.Target{}, ActionCanvas, "Create the canvas"); err == nil {
		p.Destination = excerpt(request.Title, longestTitle)
	}
	if err != nil {
		return nil, err
	}
	args := slack.Args{"title": request.Title, "channel_id": p.Channel}
	if request.Text != "" {
		args["document_content"] = markdownContent(request.Text)
	}
	if p.route("canvases.create", args); p.in.Account.Kind == account.Session && p.Channel == "" {
		p.route("files.createCanvas", slack.Args{"title": request.Title, "markdown": request.Text})
	}
	return p, p.setDocumentText("title: " + request.Title + "\n" + request.Text)
}

func markdownContent(text string) map[string]string {
	return map[string]string{"type": "markdown", "markdown": text}
}

// canvasModes gives each mode's verb, and its operation on a whole canvas and on a section.
var canvasModes = map[string][3]string{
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
	p, _, err := b.beginDocument(ctx, request.Workspace, request.ID, ActionCanvas, mode[0])
	if err != nil {
		return nil, err
	}
	if _, err := p.scanner.text(request.Section); err != nil {
		return nil, err
	}
	change := map[string]any{"operation": mode[1], "document_content": markdownContent(request.Text)}
	if request.Section != "" {
		if change["section_id"], err = p.section(ctx, request.Section); err != nil {
			return nil, err
		}
		if change["operation"] = mode[2]; deletes {
			change = map[string]any{"operation": "delete", "section_id": change["section_id"]}
		}
		p.Details = append(p.Details, "at the section with: "+request.Section)
	}
	if name == "replace" {
		content, err := canvasContent(ctx, p.in, p.FileID)
		if err != nil {
			return nil, err
		}
		if p.Was, p.Destroys = hash(content), content; request.Section != "" {
			p.Destroys = paragraphWith(content, request.Section)
		}
	}
	p.route("canvases.edit", slack.Args{"canvas_id": p.FileID, "changes": []any{change}})
	return p, p.setDocumentText(request.Text)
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

// canvasContent returns the canvas as Markdown, or where Slack refuses that, the words of its HTML.
func canvasContent(ctx context.Context, in *team.Team, id string) (string, error) {
	answer, err := in.Slack.Call(ctx, "canvases.getContent", slack.Args{"canvas_id": id})
	if !slack.Refused(err) {
		return answer.Get("content").Str, err
	}
	if answer, err = in.Slack.Call(ctx, "files.info", slack.Args{"file": id}); err != nil {
		return "", err
	}
	response, err := in.Slack.Download(ctx, answer.Get("file.url_private").Str)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(io.LimitReader(response.Body, 8*maxDocument))
	words := anyTag().ReplaceAllString(paragraphEnd().ReplaceAllString(string(page), "\n\n"), "")
	return strings.TrimSpace(html.UnescapeString(words)), err
}
