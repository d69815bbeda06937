package tools

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestListsAndObjectsMayComeInStrings(t *testing.T) {
	type args struct {
		Text    string         `json:"text"`
		Target  several        `json:"target"`
		Columns []string       `json:"columns"`
		Files   []string       `json:"files"`
		Fields  map[string]any `json:"fields"`
	}
	got, err := decodeArgs[args](map[string]any{
		"text": `["stays"]`, "target": `["#a", "#b"]`, "columns": `["Task", "Due:date"]`, "files": "[draft] plan.md", "fields": `{"Task": "x"}`,
	})
	want := args{`["stays"]`, "#a\n#b", []string{"Task", "Due:date"}, []string{"[draft] plan.md"}, map[string]any{"Task": "x"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}
