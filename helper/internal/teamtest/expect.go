package teamtest

import (
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantFault expects an error with the code and the words, which quotes no credential.
func WantFault(t testing.TB, err error, code fault.Code, words string) {
	t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), words) || len(account.FindTokens(err.Error())) > 0 || account.FindCookie(err.Error()) != "" {
		t.Errorf("want %s with %q and no secret, got %v", code, words, err)
	}
}
