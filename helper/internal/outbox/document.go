package outbox

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

var fileID = pattern(`(?:^|/)(F[A-Z0-9]+)(?:$|[/?#])`)

// beginDocument starts a plan that changes the canvas or list with an ID or link, and returns Slack's description of it.
func (b *Box) beginDocument(ctx context.Context, workspace, typed string, action Action, verb string) (*planner, gjson.Result, error) {
	typed = message.Trim(typed)
	id := fileID().FindStringSubmatch(typed)
	link, err := url.Parse(typed)
	if id == nil || err != nil {
		return nil, gjson.Result{}, fault.New(fault.Invalid, "%.100q does not name a %s", typed, action).Then("give its ID (F…) or its link")
	}
	p, err := b.begin(workspace, message.Target{Host: link.Host}, action, verb)
	if err != nil {
		return nil, gjson.Result{}, err
	}
	answer, err := p.in.Slack.Call(ctx, "files.info", slack.Args{"file": id[1]})
	file := answer.Get("file")
	if err != nil {
		return nil, file, err
	}
	if kind := file.Get("filetype").Str; (kind == "list") != (action == ActionList) || kind != "list" && kind != "quip" && kind != "canvas" {
		return nil, file, fault.New(fault.Invalid, "%s is not a %s", id[1], action)
	}
	var places []string
	for _, place := range file.Get("[channels,groups,ims,linked_channel_id,shares.public.@keys,shares.private.@keys].@flatten").Array() {
		if place.Str != "" && !slices.Contains(places, place.Str) {
			places = append(places, place.Str)
		}
	}
	for _, place := range places {
		conversation, err := p.in.Resolve(ctx, message.Target{ID: place})
		if err != nil {
			return nil, file, err
		}
		p.Outsiders = p.Outsiders || conversation.External
		p.Details = append(p.Details, "shared in: "+p.in.Label(ctx, conversation))
	}
	if len(places) == 1 {
		p.Channel = places[0]
	}
	p.FileID, p.Destination = id[1], excerpt(file.Get("title").Str, longestTitle)+" ("+id[1]+")"
	return p, file, nil
}

const longestTitle = 200

// setDocumentText takes text that Slack gets as it is.
func (p *planner) setDocumentText(text string) error {
	if len(text) > maxDocument {
		return fault.New(fault.Invalid, "the text has %d bytes, and Slack takes %d", len(text), maxDocument).Then("write it in several steps")
	}
	p.Text, p.Links, p.Fetches = text, markup.Addresses(text), true
	_, err := p.scanner.text(text)
	return err
}

// document writes to a canvas or list, if what that destroys is still as the preview showed it.
func (s *sender) document(ctx context.Context) error {
	plan, folder := s.plan, "docs"
	current := func() (string, error) { return canvasContent(ctx, s.in, plan.FileID) }
	if plan.Action == ActionList {
		folder, current = "lists", func() (string, error) { return recordFields(ctx, s.in, plan.FileID, plan.Record) }
	}
	if plan.Was != "" {
		if now, err := current(); err != nil {
			return err
		} else if hash(now) != plan.Was {
			return fault.New(fault.Invalid, "the %s has been changed since the preview", plan.Action).Then("read it again")
		}
	}
	answer, err := s.follow(ctx)
	if err != nil {
		return err
	}
	file := answer.Get("[canvas_id,file_id,list_id].0").Str
	record := answer.Get("[item.id,record.id].0").Str
	if created := cmp.Or(record, file); created != "" {
		s.outcome.Created = []string{created}
	}
	s.outcome.Permalink = s.in.URL() + "/" + folder + "/" + plan.TeamID + "/" + cmp.Or(plan.FileID, file)
	if record = cmp.Or(record, plan.Record); record != "" {
		s.outcome.Permalink += "?record_id=" + record
	}
	return nil
}
