package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"slackhand/helper/internal/config"
	"slackhand/helper/internal/tools"
)

var update = flag.Bool("update", false, "write the generated parts of docs/ anew")

// generatedBelow ends the part of a page that is written by hand.
const generatedBelow = "<!-- `make docs` writes the rest of this page from the code. -->\n"

func TestReferencePagesAreCurrent(t *testing.T) {
	for name, generated := range map[string]string{
		"commands.md":      commandReference(t, new(app).root()),
		"tools.md":         toolReference(),
		"configuration.md": settingReference(),
	} {
		path := filepath.Join("..", "..", "..", "docs", name)
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		introduction, _, _ := strings.Cut(string(page), generatedBelow)
		current := introduction + generatedBelow + generated
		if *update {
			err = os.WriteFile(path, []byte(current), 0o644)
		} else if diff := cmp.Diff(string(page), current); diff != "" {
			err = fmt.Errorf("%s is stale; run make docs\n%s", name, diff)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func commandReference(t *testing.T, command *cobra.Command) string {
	var page strings.Builder
	if command.Example == "" && !command.HasSubCommands() {
		t.Errorf("%s has no example", command.CommandPath())
	}
	if command.HasParent() && command.Example != "" {
		fmt.Fprintf(&page, "\n## %s %s\n\n%s.\n", command.Parent().CommandPath(), command.Use, command.Short)
		if command.Long != "" {
			fmt.Fprintf(&page, "%s\n", command.Long)
		}
		fmt.Fprintf(&page, "\n```\n%s\n", command.Example)
		if flags := command.LocalFlags().FlagUsages(); flags != "" {
			fmt.Fprintf(&page, "\n%s", flags)
		}
		page.WriteString("```\n")
	}
	for _, child := range command.Commands() {
		if !child.Hidden {
			page.WriteString(commandReference(t, child))
		}
	}
	return page.String()
}

func toolReference() string {
	var page strings.Builder
	for _, tool := range tools.Definitions() {
		effect := "May replace or delete."
		if slices.Contains(tools.ReadOnlyNames(), tool.Name) {
			effect = "Read-only."
		} else if !*tool.Annotations.DestructiveHint {
			effect = "Destroys nothing."
		}
		fmt.Fprintf(&page, "\n## %s\n\n%s %s\n\n| Argument | Type | Meaning |\n|---|---|---|\n", tool.Name, tool.Description, effect)
		schema := gjson.ParseBytes(tool.RawInputSchema)
		schema.Get("properties").ForEach(func(name, property gjson.Result) bool {
			kind := property.Get("type").Str
			if choices := property.Get("enum"); choices.Exists() {
				kind = strings.NewReplacer(`["`, "", `","`, ", ", `"]`, "").Replace(choices.Raw)
			}
			if strings.Contains(schema.Get("required").Raw, name.Raw) {
				kind += "; required"
			}
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", name.Str, kind, cell(property.Get("description").Str))
			return true
		})
	}
	return page.String()
}

func settingReference() string {
	var page strings.Builder
	page.WriteString("\n| Key | Default | Meaning |\n|---|---|---|\n")
	for _, setting := range new(config.Default()).Settings() {
		fmt.Fprintf(&page, "| `%s` | `%s` | %s |\n", setting.Key, cell(setting.TOML()), cell(setting.Doc))
	}
	return page.String()
}

var cell = strings.NewReplacer("|", `\|`, "\n", " ").Replace
