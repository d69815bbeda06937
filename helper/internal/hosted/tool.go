package hosted

import (
	"encoding/json"
	"regexp"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/message"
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
	nameForm    = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	writingVerb = regexp.MustCompile(`(?i)(^|[_-])(send|post|reply|schedule|create|update|edit|set|add|remove|delete|upload|invite|join|leave|mark)([_-]|$)`)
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
	hints := described.Get("annotations")
	tool.ReadOnly = hints.Get("readOnlyHint").Type == gjson.True && !writingVerb.MatchString(tool.Name)
	return tool, nameForm.MatchString(tool.Name) && schema.Get("type").Str == "object"
}

// Arguments encodes what an agent passed, without the key that Gemini adds to every call.
func Arguments(given map[string]any) json.RawMessage {
	encoded, _ := json.Marshal(given) // it was JSON a moment ago
	if len(given) == 0 {
		return json.RawMessage("{}")
	}
	encoded, _ = sjson.DeleteBytes(encoded, "wait_for_previous")
	return encoded
}

// Destination returns the conversation that the arguments name, or "".
func Destination(arguments json.RawMessage) string {
	if id := gjson.GetBytes(arguments, "channel_id").Str; message.IsConversationID(id) {
		return id
	}
	return ""
}
