package config

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"slackhand/helper/fault"
)

// Set changes one key in the file, and keeps its other lines and comments. The
// value may be text as a user types it, such as 30, true, a,b or ["a", "b"].
func Set(path, key string, value any) error {
	setting, err := new(Default()).Setting(key)
	if err != nil {
		return err
	}
	var typed struct{ Value any }
	if text, ok := value.(string); ok && strings.ContainsAny(text, `[{"`) && toml.Unmarshal([]byte("Value = "+text), &typed) == nil {
		if setting.convert(typed.Value) == nil {
			value = typed.Value
		}
	}
	if err := setting.assign(value); err != nil {
		return err
	}
	return edit(path, setting.Key, setting.TOML())
}

// Reset removes one key from the file, so that its default holds again.
func Reset(path, key string) error {
	setting, err := new(Default()).Setting(key)
	if err != nil {
		return err
	}
	return edit(path, setting.Key, "")
}

// TOML is the setting's value as it is written in config.toml.
func (s Setting) TOML() string {
	var line strings.Builder
	_ = toml.NewEncoder(&line).SetTablesInline(true).Encode(map[string]any{"v": s.Value()}) // every setting is plain data
	return strings.TrimSpace(strings.TrimPrefix(line.String(), "v ="))
}

// edit writes a key's new value; none removes the key.
func edit(path, key, value string) error {
	lock, err := Lock(path)
	if err != nil {
		return err
	}
	defer lock.Close()
	text, err := read(path)
	if err != nil {
		return err
	}
	text = withValue(text, key, value)
	if _, err := parse(text); err != nil {
		return fault.New(fault.Invalid, "%s is unchanged, as it would not be valid: %w", path, err).Then("edit the file by hand")
	}
	if target, err := filepath.EvalSymlinks(path); err == nil { // many keep it with their dotfiles
		path = target
	}
	return renameio.WriteFile(path, []byte(text), FileMode)
}

// entry is a key or a table's header, and the bytes of the file that it takes.
type entry struct {
	table, key string
	start, end int
}

func withValue(text, key, value string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	table, name := "", key
	if dot := strings.LastIndex(key, "."); dot >= 0 {
		table, name = key[:dot], key[dot+1:]
	}
	insertAt, prefix := 0, ""
	if table != "" {
		insertAt, prefix = len(text), "\n["+table+"]\n"
	}
	for _, e := range entriesOf(text) {
		switch {
		case e.key == key && value == "":
			return text[:e.start] + text[e.end:]
		case e.key == key:
			assignment, _, _ := strings.Cut(text[e.start:e.end], "=")
			return text[:e.start] + assignment + "= " + value + commentOf(text[e.start:e.end]) + "\n" + text[e.end:]
		case e.table == table:
			insertAt, prefix = e.end, ""
		case e.table == "" && strings.HasPrefix(e.key, table+"."):
			insertAt, prefix = e.end, table+"."
		}
	}
	if value == "" {
		return text
	}
	return strings.TrimPrefix(fmt.Sprintf("%s%s%s = %s\n%s", text[:insertAt], prefix, name, value, text[insertAt:]), "\n")
}

// entriesOf finds where each entry ends by taking lines until they parse, as a value can span several.
func entriesOf(text string) (entries []entry) {
	var table string
	var start, end int
	for line := range strings.Lines(text) {
		end += len(line)
		var parser unstable.Parser
		parser.Reset([]byte(text[start:end]))
		if parser.NextExpression() {
			var parts []string
			for part := parser.Expression().Key(); part.Next(); {
				parts = append(parts, strings.ToLower(string(part.Node().Data)))
			}
			e := entry{table: table, key: strings.TrimPrefix(table+"."+strings.Join(parts, "."), "."), start: start, end: end}
			if parser.Expression().Kind != unstable.KeyValue {
				table = strings.Join(parts, ".")
				e.table, e.key = table, ""
			}
			entries = append(entries, e)
		}
		if parser.Error() == nil {
			start = end
		}
	}
	return entries
}

func commentOf(assignment string) string {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(assignment))
	if parser.NextExpression() && parser.Expression().Next() != nil {
		return " " + strings.TrimSpace(string(parser.Expression().Next().Data))
	}
	return ""
}
