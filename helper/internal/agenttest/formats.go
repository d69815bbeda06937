package agenttest

import (
	"strings"

	"github.com/tidwall/gjson"
)

type object = map[string]any

// format is one provider's API: how to read a request, and the events of an answer.
type format struct {
	read  func(body gjson.Result) Request
	write func(reply Reply, id string) []object
}

// formats is keyed by the last word of the URL's path.
var formats = map[string]format{
	"completions":           {readChat, writeChat},           // pi, opencode
	"messages":              {readAnthropic, writeAnthropic}, // Claude Code
	"responses":             {readResponses, writeResponses}, // Codex
	"streamGenerateContent": {readGemini, writeGemini},
}

// add takes in one of the user's messages. Agents put reminders of their own
// beside tool results, so only a message without results starts a turn.
func (r *Request) add(text string, results ...string) {
	if len(results) == 0 {
		r.Prompt, r.Results = text, nil
	}
	r.Results = append(r.Results, results...)
}

// text joins a content value, which is a string or a list of parts.
func text(content gjson.Result) string {
	if content.IsArray() {
		return strings.Join(list(content.Get("#.text")), "\n")
	}
	return content.String()
}

func list(values gjson.Result) (texts []string) {
	for _, value := range values.Array() {
		texts = append(texts, text(value))
	}
	return texts
}

func readChat(body gjson.Result) Request {
	request := Request{Tools: list(body.Get("tools.#.function.name"))}
	for _, message := range body.Get("messages").Array() {
		switch content := text(message.Get("content")); message.Get("role").Str {
		case "user":
			request.add(content)
		case "tool":
			request.add("", content)
		}
	}
	return request
}

func writeChat(reply Reply, id string) []object {
	delta, reason := object{"content": reply.Text}, "stop"
	if reply.Tool != "" {
		function := object{"name": reply.Tool, "arguments": encode(reply.Args)}
		delta = object{"tool_calls": []object{{"index": 0, "id": id, "type": "function", "function": function}}}
		reason = "tool_calls"
	}
	return []object{{"choices": []object{{"index": 0, "delta": delta, "finish_reason": reason}}}}
}

func readAnthropic(body gjson.Result) Request {
	request := Request{Tools: list(body.Get("tools.#.name"))}
	for _, content := range body.Get(`messages.#(role=="user")#.content`).Array() {
		request.add(text(content), list(content.Get(`#(type=="tool_result")#.content`))...)
	}
	return request
}

func writeAnthropic(reply Reply, id string) []object {
	block := object{"type": "text", "text": ""}
	delta, reason := object{"type": "text_delta", "text": reply.Text}, "end_turn"
	if reply.Tool != "" {
		block = object{"type": "tool_use", "id": id, "name": reply.Tool, "input": object{}}
		delta, reason = object{"type": "input_json_delta", "partial_json": encode(reply.Args)}, "tool_use"
	}
	usage := object{"input_tokens": 1, "output_tokens": 1}
	return []object{
		{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": reason}, "usage": usage},
		{"type": "message_stop"},
	}
}

// namespaceMark joins a namespace to the name of a tool in it.
const namespaceMark = "._"

func readResponses(body gjson.Result) (request Request) {
	for _, tool := range body.Get("tools").Array() {
		request.Tools = append(request.Tools, tool.Get("name").Str)
		for _, name := range list(tool.Get("tools.#.name")) {
			request.Tools = append(request.Tools, tool.Get("name").Str+namespaceMark+name)
		}
	}
	for _, item := range body.Get("input").Array() {
		if item.Get("role").Str == "user" {
			request.add(text(item.Get("content")))
		} else if item.Get("type").Str == "function_call_output" {
			request.add("", text(item.Get("output")))
		}
	}
	return request
}

func writeResponses(reply Reply, id string) []object {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}
	if reply.Tool != "" {
		item = object{"type": "function_call", "call_id": id, "name": reply.Tool, "arguments": encode(reply.Args)}
		if namespace, name, nested := strings.Cut(reply.Tool, namespaceMark); nested {
			item["namespace"], item["name"] = namespace, name
		}
	}
	return []object{
		{"type": "response.created", "response": object{"id": id}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": id}},
	}
}

func readGemini(body gjson.Result) Request {
	request := Request{Tools: list(body.Get("tools.#.functionDeclarations.#.name|@flatten"))}
	for _, parts := range body.Get(`contents.#(role=="user")#.parts`).Array() {
		request.add(text(parts), list(parts.Get("#.functionResponse.response"))...)
	}
	return request
}

func writeGemini(reply Reply, _ string) []object {
	part := object{"text": reply.Text}
	if reply.Tool != "" {
		part = object{"functionCall": object{"name": reply.Tool, "args": reply.Args}}
	}
	return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
}
