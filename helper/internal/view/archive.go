package view

import (
	"cmp"
	"strings"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/keeper"
)

// Imported prints what an import stored and what it left out.
func Imported(result keeper.Imported) string {
	var text Text
	text.Line("imported %s in %s into %s: %d new, %d changed", Count(result.Messages, "message", "messages"),
		Count(result.Conversations, "conversation", "conversations"), result.Workspace, result.Added, result.Changed)
	if result.Excluded > 0 {
		text.Line("left out %s that the setting exclude names", Count(result.Excluded, "conversation", "conversations"))
	}
	if result.Purged > 0 {
		text.Line("left out %s of what was purged", Count(result.Purged, "message", "messages"))
	}
	for _, skip := range result.Skipped {
		text.Line("%s %s: %s", cmp.Or(when(skip.Lost, "could not read all of"), "skipped"), skip.Path, skip.Reason)
	}
	if !result.Complete() {
		text.Line("next: the rest is stored; import a sound copy of the export to add what is missing")
	}
	return text.String()
}

// Exported prints what an export holds.
func Exported(result keeper.Exported) string {
	var text Text
	text.Line("wrote %s in %s of %s to %s", Count(result.Messages, "message", "messages"),
		Count(result.Conversations, "conversation", "conversations"), result.Workspace, result.Path)
	return text.String()
}

const refill = "`slackhand sync --full` or an import brings back what they held"

// Verified prints the result of checking an archive.
func Verified(result archive.Checked) string {
	var text Text
	text.Line("%s: %s", cmp.Or(when(result.DamagedBytes > 0, "damaged"), "ok"), Count(result.Messages, "message", "messages"))
	if result.Reindexed {
		text.Line("the index did not fit the log, and was built again")
	}
	if result.DamagedBytes > 0 {
		text.Line("%d bytes of the log cannot be read", result.DamagedBytes)
		text.Line("next: restore a backup, or drop them with `slackhand archive reindex`; %s", refill)
	}
	return text.String()
}

// Reindexed prints the result of building the index again.
func Reindexed(result archive.Checked) string {
	var text Text
	text.Line("indexed %s", Count(result.Messages, "message", "messages"))
	if result.DamagedBytes > 0 {
		text.Line("dropped %d damaged bytes of the log; %s", result.DamagedBytes, refill)
	}
	return text.String()
}

// PurgePlan prints what a purge would remove.
func PurgePlan(purge *keeper.Purge) string {
	var text Text
	text.Line("This removes the messages %s, and their saved files.", purgeScope(purge))
	text.Line("No sync or import will store them again. Slack keeps its own.")
	return text.String()
}

// Purged prints what a purge removed.
func Purged(purge *keeper.Purge) string {
	var text Text
	text.Line("purged %s and %s %s", Count(purge.Messages, "message", "messages"), Count(purge.Files, "saved file", "saved files"), purgeScope(purge))
	return text.String()
}

func purgeScope(purge *keeper.Purge) string {
	return "of " + cmp.Or(strings.Join(purge.Conversations, ", "), "every conversation") + " in " + purge.Workspace + " up to " + Minute(purge.Until.Time())
}
