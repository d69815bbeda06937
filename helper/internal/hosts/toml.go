package hosts

import (
	"errors"
	"reflect"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"slackhand/helper/internal/plaintext"
)

// tomlEditor edits a table [parent.name] as text, since no TOML library keeps
// comments. It parses each result, to be sure that nothing else has changed.
type tomlEditor struct{}

// splitTable parses a document into the change's table and everything else.
func splitTable(c change, text string) (table any, rest object, err error) {
	rest = object{}
	if err := toml.Unmarshal([]byte(plaintext.Decode([]byte(text))), &rest); err != nil {
		return nil, nil, unreadable(c.Path, err)
	}
	parent, _ := rest[c.Keys[0]].(object)
	table = parent[c.Keys[1]]
	if delete(parent, c.Keys[1]); len(parent) == 0 {
		delete(rest, c.Keys[0])
	}
	return table, rest, nil
}

func (tomlEditor) get(c change) (any, error) {
	text, err := readText(c.Path)
	if err != nil {
		return nil, err
	}
	table, _, err := splitTable(c, text)
	return table, err
}

func (tomlEditor) put(c change, made *scaffolding) error {
	text, err := made.file(c.Path)
	if err != nil {
		return err
	}
	encoded, err := toml.Marshal(object{c.Keys[0]: object{c.Keys[1]: c.Value}})
	if err != nil {
		return err
	}
	// The first line is the parent's own header, which the file may already have.
	table := string(encoded[strings.IndexByte(string(encoded), '\n'):])
	if strings.Contains(text, "\r\n") {
		table = strings.ReplaceAll(table, "\n", "\r\n")
	}
	return replaceTOML(c, text, withoutTable(c, text)+table)
}

func (tomlEditor) remove(c change) error {
	text, err := readText(c.Path)
	if err != nil {
		return err
	}
	return replaceTOML(c, text, withoutTable(c, text))
}

// withoutTable cuts out the table and its sub-tables, with the line break before
// them. Comments after a table's last value belong to what follows.
func withoutTable(c change, text string) string {
	header := `\[` + regexp.QuoteMeta(strings.Join(c.Keys, ".")) + `(?:\..*)?\].*\n`
	const spacing, value = `[ \t]*(?:#.*)?\r?\n`, `[ \t]*[^\s\[#].*(?:\n|\z)`
	table := regexp.MustCompile(`(?m)(?:\r?\n)?^` + header + `(?:(?:` + spacing + `)*(?:` + value + `|` + header + `))*`)
	for {
		span := table.FindStringIndex(text)
		if span == nil {
			return text
		}
		before, after := text[:span[0]], text[span[1]:]
		if before != "" && after != "" && !strings.HasSuffix(before, "\n") {
			before += "\n"
		}
		text = before + after
	}
}

func replaceTOML(c change, old, edited string) error {
	table, before, err := splitTable(c, old)
	if err != nil {
		return err
	}
	left, after, err := splitTable(c, edited)
	if err != nil || !reflect.DeepEqual(before, after) || reflect.DeepEqual(table, left) {
		return unreadable(c.Path, errors.New("its "+c.Keys[0]+" are not written as [tables]"))
	}
	return writeText(c.Path, edited)
}
