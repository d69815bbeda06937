package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-viper/mapstructure/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/nearest"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/message"
)

// Setting is one key of a Config.
type Setting struct {
	Key string
	Doc string

	field reflect.Value
	tag   reflect.StructTag
}

// Settings lists every key, in the order of the struct.
func (c *Config) Settings() []Setting { return settingsOf(reflect.ValueOf(c).Elem(), "") }

func settingsOf(section reflect.Value, prefix string) (settings []Setting) {
	for field, value := range section.Fields() {
		key := prefix + field.Tag.Get("koanf")
		if value.Kind() == reflect.Struct {
			settings = append(settings, settingsOf(value, key+".")...)
		} else {
			settings = append(settings, Setting{Key: key, Doc: field.Tag.Get("doc"), field: value, tag: field.Tag})
		}
	}
	return settings
}

// Setting finds a key, or names the nearest known one.
func (c *Config) Setting(key string) (Setting, error) {
	var known []string
	for _, setting := range c.Settings() {
		if strings.EqualFold(setting.Key, strings.TrimSpace(key)) {
			return setting, nil
		}
		known = append(known, setting.Key)
	}
	unknown := fault.New(fault.Invalid, "there is no setting %q", key)
	// A line that is added to the end of the file falls into its last section.
	if name := strings.ToLower(key[strings.LastIndex(key, ".")+1:]); slices.Contains(known, name) {
		return Setting{}, unknown.Then("the nearest is %s, which goes above the file's first [section]", name)
	}
	return Setting{}, unknown.Then("the nearest is %s; `slackhand config get` lists all", nearest.Closest(key, known))
}

// Value is the setting as config.toml would hold it.
func (s Setting) Value() any {
	switch value := s.field.Interface().(type) {
	case time.Duration:
		return value.String()
	case []string:
		return append([]string{}, value...)
	default:
		return value
	}
}

// assign stores a value that came from TOML, and checks it against the field's tags.
func (s Setting) assign(value any) error {
	if s.tag.Get("holds") == "path" && secretForm().MatchString(fmt.Sprint(value)) {
		return fault.New(fault.Invalid, "%s takes the path of a file, not the secret itself", s.Key).
			Then("put the secret in a file, or give it to `slackhand login --paste`")
	}
	if err := s.convert(value); err != nil {
		return fault.New(fault.Invalid, "%s must be %s, not %#v", s.Key, s.expected(), value)
	}
	if choices := strings.Fields(s.tag.Get("oneof")); len(choices) > 0 {
		s.field.SetString(strings.ToLower(strings.TrimSpace(s.field.String())))
		if !slices.Contains(choices, s.field.String()) {
			return fault.New(fault.Invalid, "%s must be %s, not %q", s.Key, s.expected(), value)
		}
	}
	if least, _ := strconv.ParseInt(s.tag.Get("min"), 10, 64); s.field.CanInt() && s.field.Int() < least {
		return fault.New(fault.Invalid, "%s is too small: %v", s.Key, value)
	}
	if s.tag.Get("holds") == "conversations" {
		// Such a rule would match nothing, and so exclude nothing.
		if at := slices.IndexFunc(s.field.Interface().([]string), namesSeveral); at >= 0 {
			return fault.New(fault.Invalid, "%s has %q as one conversation", s.Key, s.field.Index(at)).Then(`name each on its own, as in ["#hr", "dm"]`)
		}
	}
	return nil
}

var secretForm = plaintext.Pattern(`xox[a-z]-[^\s.]{20}`)

// namesSeveral lets only people's names hold spaces, and only those of a group DM commas.
func namesSeveral(rule string) bool {
	if !strings.HasPrefix(message.Trim(rule), "@") {
		return strings.ContainsAny(strings.TrimLeft(message.Trim(rule), "# "), " \t\n,;")
	}
	return slices.ContainsFunc(strings.Split(rule, ","), func(person string) bool {
		return !strings.HasPrefix(message.Trim(person), "@") || strings.ContainsAny(person, "#;")
	})
}

// convert also takes the text of a value, as in days = "30" or `config set`.
func (s Setting) convert(value any) (err error) {
	text := strings.TrimSpace(fmt.Sprint(value))
	switch target := s.field.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = time.ParseDuration(text)
	case *int:
		*target, err = strconv.Atoi(text)
	case *bool:
		*target, err = strconv.ParseBool(text)
	case *[]string:
		if single, ok := value.(string); ok {
			value = strings.FieldsFunc(single, func(r rune) bool { return r == ',' })
		}
		err = mapstructure.Decode(value, target)
		for i, item := range *target {
			(*target)[i] = strings.TrimSpace(item)
		}
	default:
		err = mapstructure.Decode(value, target)
	}
	return err
}

func (s Setting) expected() string {
	if choices := strings.Fields(s.tag.Get("oneof")); len(choices) > 0 {
		return strings.Join(choices, " or ")
	}
	switch s.field.Interface().(type) {
	case time.Duration:
		return `a duration such as "5m"`
	case int:
		return "a whole number"
	case bool:
		return "true or false"
	case []string:
		return `a list such as ["a", "b"]`
	case string:
		return "text in quotes"
	}
	return "a table of texts"
}

// IsGuard reports whether the setting decides who may act as the user, or on their machine.
func (s Setting) IsGuard() bool {
	return strings.HasPrefix(s.Key, "writes.") || strings.HasPrefix(s.Key, "bridge.")
}
