package view

import (
	"cmp"
	"fmt"
	"strings"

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
	text.Line("sent: %s", outcome.Preview.Heading())
	switch {
	case outcome.TS != 0:
		text.Line("%s", join(" ", outcome.Channel+"/"+outcome.TS.String(), outcome.Permalink))
	case outcome.Permalink != "":
		text.Line("%s", outcome.Permalink)
	}
	if len(outcome.Messages) > 1 {
		text.Line("in %d messages, the last at %s", len(outcome.Messages), outcome.Messages[len(outcome.Messages)-1])
	}
	if len(outcome.Created) > 0 {
		text.Line("id: %s", strings.Join(outcome.Created, ", "))
	}
	if outcome.Report != "" {
		text.Line("%s", strings.TrimSpace(outcome.Report))
	}
	text.End(outcome.Notes, "")
	return text.String()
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
		text.Line("%s", join("\n", heading, words, strings.Join(files, "\n"), entry.Permalink, entry.Error))
	}
	return cmp.Or(text.String(), "nothing has been written\n")
}
