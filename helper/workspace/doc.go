// Package workspace reads and searches the Slack workspaces that slackhand is
// signed in to or has imported. The command line and the MCP server call these
// same operations.
//
// Build with the tag sqlite_fts5, as in go run -tags sqlite_fts5.
//
// Requests take names and times as a user types them. Every answer has a
// [Reach], which says whether Slack or the archive gave it and what it leaves
// out. An operation waits for Slack for [Options.Wait] at most, and then returns
// what it has with a NextCursor. Failures are of type
// [slackhand/helper/fault.Error].
//
// Nothing here writes to Slack.
package workspace
