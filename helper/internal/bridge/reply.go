package bridge

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"slackhand/helper/internal/bridge/agent"
	"slackhand/helper/internal/markup"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// reply is a turn's presence in Slack: a placeholder that shows its progress, then the parts of its answer.
type reply struct {
	chat *chat
	root message.Key
	id   string

	placeholder message.TS
	touched     time.Time             // when the placeholder last changed
	release     func()                // of the edit that is set aside for the placeholder
	sent        map[string]message.TS // by marker, what an earlier run has posted
}

const answerMarker = "answer-"

func isAnswer(record message.Record) bool { return strings.HasPrefix(markerOf(record), answerMarker) }

func (r *reply) placeholderMarker() string { return "working-" + r.id }

func (r *reply) placeholderKey() message.Key {
	return message.Key{Channel: r.root.Channel, TS: r.placeholder}
}

// compose pings nobody. With inert, it holds no link that Slack would fetch.
func compose(markdown string, inert bool) []markup.Part {
	composed, _ := markup.Compose(markdown, markup.Options{InertLinks: inert}) // only resolving names can fail
	return composed.Parts
}

// find learns what an earlier run has posted of this reply.
func (r *reply) find() error {
	return r.chat.persist(func(ctx context.Context) (err error) {
		r.sent, err = r.chat.markers(ctx, r.root)
		r.placeholder, r.touched = r.sent[r.placeholderMarker()], time.Now()
		return err
	})
}

// stream keeps the placeholder up to date until ctx ends. A turn that ends before its placeholder is up needs none.
func (r *reply) stream(ctx context.Context, progress func() agent.Progress) {
	for !r.chat.channel(r.root.Channel).Allow() {
		if !sleep(ctx, r.chat.second) {
			return
		}
	}
	r.release = r.chat.owe()
	shown := progress()
	var err error
	if r.placeholder, err = r.chat.send(r.root, r.draft(shown)); err != nil {
		return // deliver will meet the same
	}
	for r.touched = time.Now(); sleep(ctx, max(r.chat.second-time.Since(r.touched), r.chat.second/5)); {
		if visible(progress()) == visible(shown) || !r.chat.spareEdit(ctx) {
			continue
		}
		// Progress that Slack does not take soon is stale.
		latest := progress()
		if r.chat.update(slack.WaitUntil(r.chat.ctx, time.Now().Add(5*time.Second)), r.placeholderKey(), r.draft(latest)) == nil {
			shown = latest
		}
		r.touched = time.Now()
	}
}

func visible(progress agent.Progress) agent.Progress {
	return agent.Progress{Text: progress.Text, Plan: brief(progress.Plan, 150), Activity: brief(progress.Activity, 150)}
}

// draft shows as much of the answer as one message holds, and what the agent is doing.
func (r *reply) draft(progress agent.Progress) content {
	progress = visible(progress)
	what, status := content{marker: r.placeholderMarker()}, "Working…"
	start := strings.ToValidUTF8(progress.Text[:min(len(progress.Text), 5*markup.MaxText)], "")
	if parts := compose(agent.Redact(start), true); len(parts) > 0 {
		if what.part, status = parts[0], "Writing…"; len(parts) > 1 {
			status = fmt.Sprintf("Writing… (%d KB so far)", len(progress.Text)/1000)
		}
	}
	what.footer = strings.TrimPrefix(progress.Plan+" · "+cmp.Or(progress.Activity, status), " · ")
	return what
}

// deliver sends what Slack lacks of the answer, in order, and leaves no placeholder.
func (r *reply) deliver(result answer) error {
	if r.release != nil {
		defer r.release()
	}
	parts := compose(result.Text, false)
	if len(parts) == 0 && result.Note != "" {
		parts = []markup.Part{{}}
	}
	var refusal error
	for i, part := range parts {
		what := content{marker: answerMarker + r.id + "-" + strconv.Itoa(i), part: part}
		if i == len(parts)-1 {
			what.footer = result.Note
		}
		if r.sent[what.marker] != 0 || i == 0 && r.replacePlaceholder(what, result.Text) {
			continue
		}
		_, err := r.chat.post(r.root, what)
		if strings.Contains(slack.Code(err), "blocks") { // Slack's limits on formatting are not all published
			what.part.Blocks = markup.Literal(part.Markdown)
			_, err = r.chat.post(r.root, what)
		}
		if errors.Is(err, errGaveUp) {
			return err
		}
		refusal = cmp.Or(refusal, err)
	}
	if refusal != nil {
		_, _ = r.chat.post(r.root, content{marker: "refused-" + r.id, footer: "Slack refused some of this answer: " + slack.Code(refusal)})
	}
	if r.placeholder != 0 {
		if err := r.chat.delete(r.placeholderKey()); slack.Code(err) != "message_not_found" {
			return cmp.Or(err, refusal)
		}
	}
	return refusal
}

// replacePlaceholder edits the first part into the placeholder, unless it has
// links: only a new message can carry those without Slack fetching them.
func (r *reply) replacePlaceholder(first content, markdown string) bool {
	if r.placeholder == 0 {
		return false
	}
	if inert := compose(markdown, true); len(inert) > 0 && (inert[0].Text != first.part.Text || !bytes.Equal(inert[0].Blocks, first.part.Blocks)) {
		return false
	}
	sleep(r.chat.ctx, r.chat.second-time.Since(r.touched))
	if r.chat.edit(r.placeholderKey(), first) != nil {
		return false
	}
	r.placeholder = 0
	return true
}
