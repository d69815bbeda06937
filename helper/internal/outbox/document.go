package outbox

import (
	"cmp"
	"context"
	"html"
	"net/url"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/files"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/message"
)

var fileID = plaintext.Pattern(`(?:^|/)(F[A-Z0-9]+)(?:$|[/?#])`)

// beginDocument starts a plan that changes the canvas or list with an ID or link.
func (b *Box) beginDocument(ctx context.Context, workspace, typed string, action Action, verb string) (*planner, files.Document, error) {
	typed = message.Trim(typed)
	id := fileID().FindStringSubmatch(typed)
	link, err := url.Parse(typed)
	if id == nil || err != nil {
		return nil, files.Document{}, fault.New(fault.Invalid, "%.100q does not name a %s", typed, action).Then("give its ID (F…) or its link")
	}
	p, err := b.begin(workspace, message.Target{Host: link.Host}, action, verb)
	if err != nil {
		return nil, files.Document{}, err
	}
	file, err := files.OpenDocument(ctx, p.in, id[1], files.Kind(action))
	if err != nil {
		return nil, file, err
	}
	for _, place := range file.Conversations {
		conversation, err := p.in.Resolve(ctx, message.Target{ID: place})
		if err != nil {
			return nil, file, err
		}
		p.Outsiders = p.Outsiders || conversation.External
		p.Details = append(p.Details, "shared in: "+p.in.Label(ctx, conversation))
	}
	if len(file.Conversations) == 1 {
		p.Channel = file.Conversations[0]
	}
	p.FileID, p.Destination = id[1], excerpt(file.Name, longestTitle)+" ("+id[1]+")"
	return p, file, nil
}

const longestTitle = 200

// setDocumentText takes text that Slack gets as it is.
func (p *planner) setDocumentText(text string) error {
	if len(text) > maxDocument {
		return fault.New(fault.Invalid, "the text has %d bytes, and Slack takes %d", len(text), maxDocument).Then("write it in several steps")
	}
	// Markdown can spell an address with entities and backslashes.
	p.Text, p.Links, p.Fetches = text, markup.Addresses(strings.ReplaceAll(html.UnescapeString(text), `\`, "")), true
	_, err := p.scanner.text(text)
	return err
}

// document writes to a canvas or list, if what that destroys is still as the preview showed it.
func (s *sender) document(ctx context.Context) error {
	plan := s.plan
	before, unreadable := s.content(ctx)
	switch {
	case plan.Was == "": // it destroys nothing
	case unreadable != nil:
		return unreadable
	case hash(before) != plan.Was:
		return fault.New(fault.Invalid, "the %s has been changed since the preview", plan.Action).Then("read it again")
	}
	start := s.in.Now()
	answer, err := s.follow(ctx)
	file, record := answer.Get("[canvas_id,file_id,list_id].0").Str, answer.Get("[item.id,record.id].0").Str
	if err = settle(err, func(ctx context.Context) (happened bool, err error) {
		switch {
		case plan.FileID == "" || unreadable != nil: // nothing finds a new canvas or list by its name
			return false, errCannotTell
		case plan.Action == ActionCanvas:
			return s.canvasChanged(ctx, before)
		}
		happened, record, err = s.listChanged(ctx, start)
		return happened, err
	}); err != nil {
		return err
	}
	if created := cmp.Or(record, file); created != "" {
		s.outcome.Created = []string{created}
	}
	folder := map[Action]string{ActionCanvas: "docs", ActionList: "lists"}[plan.Action]
	s.outcome.Permalink = s.in.URL() + "/" + folder + "/" + plan.TeamID + "/" + cmp.Or(plan.FileID, file)
	if record = cmp.Or(record, plan.Record); record != "" {
		s.outcome.Permalink += "?record_id=" + record
	}
	return nil
}

// content is the canvas, or the record, that the plan changes. Any other plan has none.
func (s *sender) content(ctx context.Context) (string, error) {
	if s.plan.FileID == "" || s.plan.Action == ActionList && s.plan.Record == "" {
		return "", nil
	}
	file, err := files.OpenDocument(ctx, s.in, s.plan.FileID, files.Kind(s.plan.Action))
	if err != nil {
		return "", err
	} else if s.plan.Action == ActionCanvas {
		return file.Markdown(ctx)
	}
	fields, err := file.Record(ctx, s.plan.Record)
	return fields.Raw, err
}

// maxDocument is the most bytes of a canvas or of a tool's arguments. It is Slack's limit for the former.
const maxDocument = 1 << 20
