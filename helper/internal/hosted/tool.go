package hosted

import (
	"encoding/json"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/internal/plaintext"
)

// Tool is one of Slack's tools, with Slack's own name, description and schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	// ReadOnly is set only where Slack says so and the name does not say
	// otherwise. Any other tool is called through the outbox.
	ReadOnly bool `json:"read_only"`
}

var (
	nameForm    = plaintext.Pattern(`^[A-Za-z0-9_-]+$`)
	writingVerb = plaintext.Pattern(`(?i)(^|[_-])(send|post|reply|schedule|create|update|edit|set|add|remove|delete|upload|invite|join|leave|mark)([_-]|$)`)
)

// parseTool refuses or mends what would make an agent drop every tool of the server.
func parseTool(raw json.RawMessage) (tool Tool, usable bool) {
	described := gjson.ParseBytes(raw)
	schema := described.Get("inputSchema")
	tool = Tool{Name: described.Get("name").Str, Description: described.Get("description").Str, Schema: json.RawMessage(schema.Raw)}
	for name, property := range schema.Get("properties").Map() {
		if property.IsBool() {
			tool.Schema, _ = sjson.SetRawBytes(tool.Schema, "properties."+gjson.Escape(name), []byte("{}"))
		}
	}
	tool.ReadOnly = described.Get("annotations.readOnlyHint").Type == gjson.True && !writingVerb().MatchString(tool.Name)
	return tool, nameForm().MatchString(tool.Name) && schema.Get("type").Str == "object"
}
