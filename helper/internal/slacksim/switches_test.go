package slacksim_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"slackhand/helper/internal/slacksim"
)

func TestEverySwitchIsListedAndDocumented(t *testing.T) {
	manual := string(value(os.ReadFile("../../../docs/slacksim.md")))
	var declared []slacksim.Switch
	for _, match := range regexp.MustCompile(`Switch = "(.+)"`).FindAllStringSubmatch(string(value(os.ReadFile("switches.go"))), -1) {
		declared = append(declared, slacksim.Switch(match[1]))
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("the manual lacks %s", match[1])
		}
	}
	equal(t, slacksim.Switches(), declared)
}
