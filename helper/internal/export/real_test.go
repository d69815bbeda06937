package export

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

// TestPublishedExports is an extra: it needs exports that are no part of the project.
func TestPublishedExports(t *testing.T) {
	for _, test := range []struct {
		name, url               string
		messages, conversations int
		words                   map[string]int
	}{
		{"vim-jp-2020.zip", "https://vim-jp.slack.com/", 12835, 46, map[string]int{"設定": 231, "補完": 126, "プラグイン": 157}},
		{"houston-2016.zip", "https://houstondatavis.slack.com/", 1382, 16, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			path := filepath.Join("../../../../shared/exports", test.name)
			if _, err := os.Stat(path); err != nil {
				t.Skip("the export is not beside the checkout")
			}
			into, dir := newArchive(t)
			imported := importPath(t, into, path)
			equal(t, "import", imported, Imported{
				Stored: archive.Stored{Added: test.messages}, Messages: test.messages, Conversations: test.conversations, URL: test.url,
			})
			equal(t, "second import", importPath(t, into, path).Stored, archive.Stored{})
			equal(t, "secrets in the log", strings.Count(logText(t, dir), "xoxe-"), 0)
			all := records(t, into)
			for word, want := range test.words {
				query, err := archive.ParseQuery(word, now)
				check(t, err)
				hits, err := into.Search(t.Context(), archive.Search{Query: query, Limit: len(all)})
				check(t, err)
				found := map[message.Key]bool{}
				for _, record := range hits.Records {
					found[record.Key()] = true
				}
				got := 0
				for _, record := range all {
					if found[record.Key()] && strings.Contains(gjson.Get(record.Raw, "text").Str, word) {
						got++
					}
				}
				equal(t, word, got, want)
			}
		})
	}
}
