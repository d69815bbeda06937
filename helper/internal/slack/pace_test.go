package slack

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
)

func slackPacer(paths config.Paths) *pacer {
	return newPacer(Options{Account: account.Account{Name: "acme", Kind: account.User}, Config: config.Default(), Paths: paths}, true)
}

// burst counts the calls that pass without waiting.
func burst(t *testing.T, pace *pacer, method string, background bool) (calls int) {
	for ; ; calls++ {
		wait, err := pace.take(method, background)
		if check(t, err); wait > 0 {
			return calls
		}
	}
}

func TestBackgroundLeavesHalfOfEachTierToTheUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace := slackPacer(config.PathsUnder(t.TempDir()))
		background, user := burst(t, pace, "search.messages", true), burst(t, pace, "search.messages", false)
		if background != 10 || user != 10 {
			t.Errorf("of 20 searches, background work got %d and the user %d", background, user)
		}
		time.Sleep(3 * time.Second)
		if background, user := burst(t, pace, "search.messages", true), burst(t, pace, "search.messages", false); background != 0 || user != 1 {
			t.Errorf("the next free turn went to background work %d times and to the user %d times", background, user)
		}
	})
}

func TestOverallPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pace := slackPacer(config.PathsUnder(t.TempDir()))
		if calls := burst(t, pace, "users.info", false) + burst(t, pace, "files.info", false); calls != 120 {
			t.Errorf("%d calls passed at once", calls)
		}
	})
}

func TestProcessesShareTheBackgroundPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		paths, calls := config.PathsUnder(t.TempDir()), 0
		for second := 0; second <= 300; second++ {
			calls += burst(t, slackPacer(paths), "conversations.history", true) + burst(t, slackPacer(paths), "conversations.replies", true)
			time.Sleep(time.Second)
		}
		if calls != 20+5*40 {
			t.Errorf("%d calls in five minutes", calls)
		}
	})
}

func TestALedgerThatCannotBeRightIsForgotten(t *testing.T) {
	for content, refused := range map[string]bool{
		`{"version":1,"full":{"auth.te`: false, `{"version":1,"full":null}`: false,
		`{"version":1,"blocked":{"auth.test":"2999-01-01T00:00:00Z"}}`: false, `{"version":2}`: true,
	} {
		pace := slackPacer(config.PathsUnder(t.TempDir()))
		check(t, os.MkdirAll(filepath.Dir(pace.path), 0o700))
		check(t, os.WriteFile(pace.path, []byte(content), 0o600))
		if wait, err := pace.take("auth.test", false); wait != 0 || fault.Is(err, fault.Invalid) != refused {
			t.Errorf("%s: got %s, %v", content, wait, err)
		}
	}
}

func BenchmarkTurn(b *testing.B) {
	pace := slackPacer(config.PathsUnder(b.TempDir()))
	for b.Loop() {
		_, _ = pace.take("auth.test", false)
	}
}
