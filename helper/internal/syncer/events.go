package syncer

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// Event is what a websocket event says about a message.
type Event struct {
	Channel string
	Record  message.Record // a new or changed message, if its TS is not zero
	Deleted message.TS
}

// ParseEvent reads an event about a new, changed or deleted message, and reports whether it is one.
func ParseEvent(event gjson.Result) (Event, bool) {
	parsed := Event{Channel: event.Get("channel").Str}
	if event.Get("type").Str != "message" || parsed.Channel == "" || event.Get("is_ephemeral").Bool() {
		return Event{}, false
	}
	raw := event.Raw
	switch event.Get("subtype").Str {
	case "message_deleted":
		parsed.Deleted = message.OptionalTS(event.Get("deleted_ts").Str)
		return parsed, parsed.Deleted != 0
	case "message_changed", "message_replied":
		raw = event.Get("message").Raw
	default:
		if event.Get("hidden").Bool() {
			return Event{}, false
		}
	}
	for _, field := range []string{"channel", "event_ts"} {
		raw, _ = sjson.Delete(raw, field) // fails only for a malformed path
	}
	var err error
	parsed.Record, err = message.ParseRecord(parsed.Channel, raw)
	return parsed, err == nil
}

// apply stores what an event says. Coverage does not move, since events can be lost.
func apply(ctx context.Context, t *team.Team, event gjson.Result) error {
	now := t.Now()
	parsed, ok := ParseEvent(event)
	if kind := event.Get("type").Str; kind == "reaction_added" || kind == "reaction_removed" {
		key := message.Key{Channel: event.Get("item.channel").Str, TS: message.OptionalTS(event.Get("item.ts").Str)}
		stored, found, err := t.Archive.Get(ctx, key)
		if err != nil || key.Channel == "" {
			return err
		}
		parsed, ok = (Event{Channel: key.Channel}), true
		if found && !stored.Deleted {
			stored.Raw = withReaction(stored.Raw, event.Get("reaction").Str, event.Get("user").Str, kind == "reaction_added")
			parsed.Record = stored
		}
	}
	if !ok {
		return nil
	}
	if excluded, err := t.ExcludedID(ctx, parsed.Channel); excluded || err != nil {
		return err
	}
	var err error
	if parsed.Deleted != 0 {
		err = t.Archive.MarkDeleted(ctx, []message.Key{{Channel: parsed.Channel, TS: parsed.Deleted}}, now)
	} else if parsed.Record.TS != 0 {
		_, err = t.Store(ctx, []message.Record{parsed.Record}, now)
	}
	// The next look will find nothing new, and must not take that for a change that it has missed.
	if isNew := event.Get("ts").Str == parsed.Record.TS.String(); err != nil || isNew && !parsed.Record.IsReply() {
		return err
	}
	return remember(ctx, t, heardCache+parsed.Channel, message.At(now))
}

type reaction struct {
	Name  string   `json:"name"`
	Users []string `json:"users"` // Slack may list fewer than it counts
	Count int      `json:"count"`
}

// withReaction changes nothing if the message already shows what the event says.
func withReaction(raw, name, user string, added bool) string {
	var reactions []reaction
	_ = json.Unmarshal([]byte(gjson.Get(raw, "reactions").Raw), &reactions) // a message without any has no such field
	at := slices.IndexFunc(reactions, func(r reaction) bool { return r.Name == name })
	if at < 0 {
		at = len(reactions)
		reactions = append(reactions, reaction{Name: name})
	}
	switch changed := &reactions[at]; {
	case slices.Contains(changed.Users, user) == added:
		return raw
	case added:
		changed.Users = append(changed.Users, user)
		changed.Count++
	default:
		changed.Users = slices.DeleteFunc(changed.Users, func(id string) bool { return id == user })
		changed.Count--
	}
	if reactions = slices.DeleteFunc(reactions, func(r reaction) bool { return r.Count <= 0 }); len(reactions) == 0 {
		raw, _ = sjson.Delete(raw, "reactions")
	} else {
		raw, _ = sjson.Set(raw, "reactions", reactions)
	}
	return raw
}
