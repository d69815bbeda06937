package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"slackhand/helper/internal/outbox"
)

// Outcome prints what became of a write. A pending one says how the user can approve it on a terminal.
func Outcome(outcome outbox.Outcome) string {
	switch outcome.State {
	case outbox.Pending:
		return pending(outcome, "the user can send it within 10 minutes by running `slackhand approve %s` in a terminal of their own")
	case outbox.Declined:
		return "declined: nothing has been sent, and this plan is dropped\n"
	}
	var text Text
	preview := outcome.Preview
	// Nobody has been sent a draft or a scheduled post.
	text.Line("%s: %s", cmp.Or(when(preview.Action == outbox.ActionPost, "sent"), "done"), preview.Heading())
	for _, line := range receipt(outcome.Receipt, preview.At) {
		text.Line("%s", line)
	}
	if len(preview.Unresolved) > 0 {
		text.Line("plain text, which pinged nobody: %s", strings.Join(preview.Unresolved, ", "))
	}
	if outcome.Report != "" {
		text.Line("%s", strings.TrimSpace(outcome.Report))
	}
	text.End(outcome.Notes, "")
	return text.String()
}

// receipt says where a write is to be found.
func receipt(made outbox.Receipt, at time.Time) (lines []string) {
	if place := join(" ", when(made.TS != 0, made.Channel+"/"+made.TS.String()), made.Permalink); place != "" {
		lines = append(lines, place)
	}
	if count := len(made.Messages); count > 1 {
		lines = append(lines, fmt.Sprintf("in %d messages, the last at %s", count, made.Messages[count-1]))
	}
	if !at.IsZero() {
		lines = append(lines, "at: "+outbox.When(at))
	}
	if len(made.Created) > 0 {
		lines = append(lines, "id: "+strings.Join(made.Created, ", "))
	}
	return lines
}

// DryRun prints a preview, in its brief form if it is longer than maxBytes.
func DryRun(preview outbox.Preview, maxBytes int) string {
	text := preview.String()
	if len(text) > maxBytes {
		text = preview.Brief()
	}
	return "dry run: nothing has been sent" + when(preview.Unattended, "; writes.auto would send it unasked") + "\n" + text + "\n"
}

// AwaitingHost prints a pending write for an agent whose own dialog guards confirm_write.
func AwaitingHost(outcome outbox.Outcome) string {
	return pending(outcome, "call confirm_write with id %q and, as shown, the lines between the first and this one; the user is then asked")
}

func pending(outcome outbox.Outcome, next string) string {
	return fmt.Sprintf("pending: nothing has been sent. id=%s\n%s\nNext: %s\n", outcome.ID, outcome.Preview.Brief(), fmt.Sprintf(next, outcome.ID))
}

// Waiting lists the writes that can be approved.
func Waiting(outcomes []outbox.Outcome) string {
	var text Text
	for _, outcome := range outcomes {
		text.Line("%s %s", outcome.ID, outcome.Preview.Heading())
	}
	return cmp.Or(text.String(), "no write is pending\n")
}

// Audit prints what was sent, where, and how it was approved.
func Audit(entries []outbox.Entry) string {
	var text Text
	for _, entry := range entries {
		var files []string
		for _, file := range entry.Files {
			files = append(files, "file: "+cmp.Or(file.Path, file.Name))
		}
		heading := join(" · ", Minute(entry.Time), entry.ID, string(entry.State), string(entry.Approval),
			entry.Verb+" "+entry.Destination+" in "+entry.Workspace)
		words := cmp.Or(entry.Text, when(entry.Length > 0, fmt.Sprintf("(%d characters, sha256 %.12s)", entry.Length, entry.SHA256)))
		text.Line("%s", join("\n", heading, words, strings.Join(append(files, receipt(entry.Receipt, entry.At)...), "\n"), entry.Error))
	}
	return cmp.Or(text.String(), "nothing has been written\n")
}
