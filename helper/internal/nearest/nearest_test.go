package nearest

import (
	"slices"
	"testing"
)

func TestNames(t *testing.T) {
	known := []string{"#team-operations", "#operations", "#general", "#ops-alerts", "#random"}
	for typed, want := range map[string][]string{
		"ops":             {"#ops-alerts", "#operations"},
		"opertions":       {"#operations", "#team-operations"},
		"Operations Team": {"#team-operations"},
		"genral":          {"#general"},
		"payroll":         {},
	} {
		if got := Names(typed, known, 3); !slices.Equal(got, want) {
			t.Errorf("Names(%q) = %q, want %q", typed, got, want)
		}
	}
}
