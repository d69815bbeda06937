package outbox

import (
	"cmp"
	"context"
	"encoding/json"

	"slackhand/helper/fault"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/message"
)

// Raw asks for one message that is sent as it is: not converted, prefixed or split.
type Raw struct {
	Workspace, Channel string     // the conversation's ID
	Thread             message.TS // the root
	// Text is mrkdwn, escaped by the caller, of at most markup.MaxText characters.
	Text string
	// Shown, if set, is what the preview gives as the text: all that Text and the file say, in a form fit to read.
	Shown string
	// Details are further lines for the preview.
	Details []string
	// FileName and File are an optional attachment, of which Text is then the comment.
	FileName string
	File     []byte
	// Notice is mrkdwn that the same approval lets SendNotice post in the conversation
	// later. In it {{id}} stands for a new ULID, and {{sent}} for the time.
	Notice string
	// Memo, if set, is stored as JSON with the plan, and makes the Box call its Hooks.
	Memo any
}

var rawPing = plaintext.Pattern(`<(?:@|!subteam\^|!(?:here|channel|everyone|group)\b)[^<>]*>`)

// Raw plans a message in a wire format.
func (b *Box) Raw(ctx context.Context, request Raw) (*Plan, error) {
	if rawPing().MatchString(request.Text + request.Notice) {
		return nil, fault.New(fault.Invalid, "a raw message may not ping").Then("escape the text")
	}
	p, _, err := b.beginAt(ctx, request.Workspace, request.Channel, ActionPost, "Post to")
	if err != nil {
		return nil, err
	}
	if p.Thread = request.Thread; p.Thread != 0 {
		p.Verb = "Post in a thread of"
	}
	if request.Memo != nil {
		if p.Memo, err = json.Marshal(request.Memo); err != nil {
			return nil, err
		}
	}
	if request.FileName != "" {
		if err := p.attachBytes(request.FileName, request.File); err != nil {
			return nil, err
		}
	}
	if _, err := p.scanner.text(request.Text); err != nil {
		return nil, err
	}
	p.Text, p.Notice = cmp.Or(request.Shown, markup.Text(request.Text, nil)), request.Notice
	p.Details = append(p.Details, request.Details...)
	p.Links, p.Fetches = markup.Addresses(markup.Text(request.Text, nil)), len(p.Files) > 0
	if _, err := p.finish(ctx); err != nil {
		return nil, err
	}
	text := request.Text
	if p.Unattended && p.Fetches {
		text, p.Fetches = markup.Defang(text), false
	}
	p.Parts = []markup.Part{{Text: text}}
	return p.Plan, nil
}
