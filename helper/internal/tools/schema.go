package tools

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-viper/mapstructure/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/message"
)

// schema is the part of JSON Schema that every agent accepts: one type for each
// value, and nothing said against further properties, since Gemini adds one.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitzero"`
	Required    []string          `json:"required,omitempty"`
}

// schemaOf reads the tags `json:"name"`, `doc:"…"`, `enum:"a b"` and `required:"true"`.
func schemaOf[Args any]() schema { return schemaOfType(reflect.TypeFor[Args]()) }

func schemaOfType(t reflect.Type) schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOfType(t.Elem())
	case reflect.Bool:
		return schema{Type: "boolean"}
	case reflect.Int:
		return schema{Type: "integer"}
	case reflect.Slice:
		return schema{Type: "array", Items: new(schemaOfType(t.Elem()))}
	case reflect.Map:
		return schema{Type: "object"}
	case reflect.Struct:
		return schemaOfStruct(t)
	}
	return schema{Type: "string"}
}

func schemaOfStruct(t reflect.Type) schema {
	object := schema{Type: "object", Properties: map[string]schema{}}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		property := schemaOfType(field.Type)
		property.Description, property.Enum = field.Tag.Get("doc"), strings.Fields(field.Tag.Get("enum"))
		object.Properties[field.Tag.Get("json")] = property
		if field.Tag.Get("required") != "" {
			object.Required = append(object.Required, field.Tag.Get("json"))
		}
	}
	return object
}

// geminiArgument is added by Gemini to every call.
const geminiArgument = "wait_for_previous"

// decodeArgs takes what models really send, such as "20" for 20 or one value
// for a list. An unknown argument is an error, since to ignore it would answer
// another question than the one asked.
func decodeArgs[Args any](given map[string]any) (args Args, err error) {
	object := schemaOf[Args]()
	for name := range given {
		if _, known := object.Properties[name]; !known && name != geminiArgument {
			names := slices.Sorted(maps.Keys(object.Properties))
			return args, fault.New(fault.Invalid, "there is no argument %q", name).Suggest(nearest.Names(name, names, 1)...).
				Then("the arguments are: %s", strings.Join(names, ", "))
		}
	}
	for _, name := range object.Required {
		if given[name] == nil {
			return args, fault.New(fault.Invalid, "the argument %q is missing", name)
		}
	}
	decoder, err := mapstructure.NewDecoder(&mapstructure.DecoderConfig{
		Result: &args, TagName: "json", Squash: true, WeaklyTypedInput: true,
		DecodeHook: mapstructure.ComposeDecodeHookFunc(unwrapJSON, listToText),
	})
	if err == nil {
		err = decoder.Decode(given)
	}
	if wrong, ok := errors.AsType[*mapstructure.DecodeError](err); ok && object.Properties[wrong.Name()].Type != "" {
		return args, fault.New(fault.Invalid, "the argument %q must be of type %s", wrong.Name(), object.Properties[wrong.Name()].Type)
	} else if err != nil {
		return args, fault.New(fault.Invalid, "%s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return args, nil
}

// several is an argument that holds one value, or several with commas between them.
type several string

// unwrapJSON takes a list or an object that a model has put into a string.
func unwrapJSON(_, to reflect.Type, value any) (any, error) {
	text, isText := value.(string)
	var list []any
	var object map[string]any
	switch {
	case !isText:
	case (to.Kind() == reflect.Slice || to == reflect.TypeFor[several]()) && json.Unmarshal([]byte(text), &list) == nil && list != nil:
		return list, nil
	case to.Kind() == reflect.Map && json.Unmarshal([]byte(text), &object) == nil:
		return object, nil
	}
	return value, nil
}

func listToText(_, to reflect.Type, value any) (any, error) {
	if to != reflect.TypeFor[several]() {
		return value, nil
	}
	var items []string
	err := mapstructure.WeakDecode(value, &items)
	return strings.Join(items, "\n"), err
}

func (s several) targets() []string { return message.SplitTargets(string(s)) }
