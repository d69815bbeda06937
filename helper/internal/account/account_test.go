package account

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get(t *testing.T, store *Store, name string) Account {
	t.Helper()
	found, err := store.Get(name)
	check(t, err)
	return found
}

func TestStoreKeepsOrderAndSecrets(t *testing.T) {
	store := NewStore(config.PathsUnder(t.TempDir()))
	secrets := Credentials{Token: "xoxc-1", Cookie: "xoxd-2"}
	for _, a := range []Account{{Name: "zeta", Kind: Local}, {Name: "gone", Kind: Demo}, {Name: "acme", Kind: Local}, {Name: "zeta", Kind: Session, Credentials: secrets}} {
		check(t, store.Put(a))
	}
	check(t, store.Remove("gone"))
	accounts, err := store.List()
	check(t, err)
	if len(accounts) != 2 || accounts[0].Name != "zeta" || accounts[0].Credentials != secrets || accounts[1].Name != "acme" {
		t.Errorf("got %+v", accounts)
	}
	for path, want := range map[string]os.FileMode{store.Path(): 0o600, store.Path() + ".lock": 0o600, filepath.Dir(store.Path()): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: want mode %o, got %v, %v", path, want, info, err)
		}
	}
}

func TestConcurrentChangesAreAllKept(t *testing.T) {
	paths := config.PathsUnder(t.TempDir())
	var group sync.WaitGroup
	for i := range 10 {
		group.Go(func() {
			if err := NewStore(paths).Put(Account{Name: fmt.Sprint("w", i), Kind: Local}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if accounts, _ := NewStore(paths).List(); len(accounts) != 10 {
		t.Errorf("kept %d of 10", len(accounts))
	}
}

func TestAFailedChangeStoresNothing(t *testing.T) {
	store := NewStore(config.PathsUnder(t.TempDir()))
	check(t, store.Put(Account{Name: "acme", Kind: Local}))
	failed := store.Update("acme", func(a *Account) error { a.Kind = Bot; return errors.New("no") })
	unsafe := store.Put(Account{Name: "../acme"})
	if accounts, _ := store.List(); failed == nil || unsafe == nil || len(accounts) != 1 || accounts[0].Kind != Local {
		t.Errorf("got %v, %v, %+v", failed, unsafe, accounts)
	}
}

func TestANewerOrDamagedFileIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{`{"version":2,"accounts":{}}`: "newer", `{"version":1,"accounts":[xoxc-secret`: "damaged"} {
		store := NewStore(config.Paths{Data: t.TempDir()})
		check(t, os.WriteFile(store.Path(), []byte(content), 0o600))
		err := store.Put(Account{Name: "acme"})
		after, _ := os.ReadFile(store.Path())
		if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) || string(after) != content {
			t.Errorf("%s: got %v, and the file is %s", content, err, after)
		}
	}
}

func TestSecretsNeverPrint(t *testing.T) {
	a := Account{Name: "acme", Credentials: Credentials{Token: "xoxc-1", Cookie: "xoxd-2", RefreshToken: "xoxe-3"}}
	encoded, err := json.Marshal(a)
	check(t, err)
	if shown := fmt.Sprintf("%v %+v %#v %s %q %v %s", a, a, a, a, a.Credentials, &a, encoded); strings.Contains(shown, "xox") {
		t.Error(shown)
	}
}

func TestSecretsInFilesStayThere(t *testing.T) {
	store, file := NewStore(config.PathsUnder(t.TempDir())), filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(file, []byte("\ufeff\"xoxp-1\"\r\n"), 0o600))
	check(t, store.Put(Account{Name: "acme", Kind: User, Credentials: Credentials{TokenFile: file}}))
	check(t, store.Update("acme", func(a *Account) error { a.Problem = "rejected"; return nil }))
	if content, _ := os.ReadFile(store.Path()); strings.Contains(string(content), "xoxp") {
		t.Errorf("the token was copied: %s", content)
	}
	if a := get(t, store, "acme"); a.Credentials.Token != "xoxp-1" || a.Problem != "rejected" {
		t.Errorf("got token %q, problem %q", a.Credentials.Token, a.Problem)
	}

	check(t, os.Remove(file))
	if a := get(t, store, "acme"); !strings.Contains(a.Problem, "token_file") {
		t.Errorf("with the file gone, the problem is %q", a.Problem)
	}
	check(t, os.WriteFile(file, []byte("xoxp-2"), 0o600))
	if a := get(t, store, "acme"); a.Credentials.Token != "xoxp-2" || a.Problem != "" {
		t.Errorf("a new token gives token %q, problem %q", a.Credentials.Token, a.Problem)
	}
}

func TestCookieIsEncodedOnce(t *testing.T) {
	for _, text := range []string{"xoxd-a+b/c=", `"xoxd-a+b\/c="`, "d=xoxd-a%2Bb%2Fc%3D; x=1", "'xoxd-a%2bb%2fc%3d'", "xoxd-a%252Bb%252Fc%253D", "It is xoxd-a+b%2Fc=."} {
		if got := FindCookie(text); got != "xoxd-a%2Bb%2Fc%3D" {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestCleanName(t *testing.T) {
	for typed, want := range map[string]string{
		"acme": "acme", `"Acme  Corp"`: "acme-corp", "日本": "日本", "a.b_c": "a.b_c",
		"": "", "..": "", "a/b": "", ".hidden": "", "-x": "", "a\x00": "", strings.Repeat("a", 65): "",
	} {
		if got, err := CleanName(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", typed, got, err)
		}
	}
}
