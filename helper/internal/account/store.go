package account

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/jsonfile"
)

const (
	formatVersion = 1
	// lockWait outlasts another process's renewal of a token, which holds the lock.
	lockWait = 30 * time.Second
)

// Store is the file of accounts. Every call reads it anew, and changes are
// atomic across processes.
type Store struct{ path string }

// NewStore touches no file.
func NewStore(paths config.Paths) *Store {
	return &Store{path: filepath.Join(paths.Data, "accounts.json")}
}

// Path is where the accounts and their credentials are kept.
func (s *Store) Path() string { return s.path }

type document struct {
	Version  int     `json:"version"`
	Accounts []entry `json:"accounts"`
}

type entry struct {
	Account
	Secrets Credentials `json:"credentials,omitzero"`
	// Rejected identifies the secrets that Problem is about, so that a new
	// token in token_file counts as a new login.
	Rejected string `json:"rejected,omitempty"`
}

func (e entry) open() Account {
	account := e.Account
	account.Credentials = e.Secrets
	if _, err := account.Credentials.ReadFiles(); err != nil {
		account.Problem = fault.From(err).Message
	} else if e.Rejected != account.Credentials.Fingerprint() {
		account.Problem = ""
	}
	return account
}

func seal(account Account) entry {
	sealed := entry{Account: account, Secrets: account.Credentials.storable()}
	if account.Problem != "" {
		sealed.Rejected = account.Credentials.Fingerprint()
	}
	return sealed
}

// List returns the accounts in the order in which they were added.
func (s *Store) List() ([]Account, error) {
	var stored document
	if _, err := jsonfile.Read(s.path, formatVersion, &stored); errors.Is(err, jsonfile.ErrDamaged) {
		return nil, fault.From(err).Then("move it away and run `slackhand login`; the archives are not affected")
	} else if err != nil {
		return nil, fault.From(err)
	}
	accounts := make([]Account, len(stored.Accounts))
	for i, entry := range stored.Accounts {
		accounts[i] = entry.open()
	}
	return accounts, nil
}

// Get returns the account with that name.
func (s *Store) Get(name string) (Account, error) {
	accounts, err := s.List()
	if err != nil {
		return Account{}, err
	}
	if i := index(accounts, name); i >= 0 {
		return accounts[i], nil
	}
	return Account{}, unknown(name)
}

// Put adds the account, or replaces the one with its name.
func (s *Store) Put(account Account) error {
	return s.Edit(func(accounts []Account) ([]Account, error) {
		if i := index(accounts, account.Name); i >= 0 {
			return slices.Replace(accounts, i, i+1, account), nil
		}
		return append(accounts, account), nil
	})
}

// Update changes one account. If change fails, nothing is stored.
func (s *Store) Update(name string, change func(*Account) error) error {
	return s.Edit(func(accounts []Account) ([]Account, error) {
		if i := index(accounts, name); i >= 0 {
			return accounts, change(&accounts[i])
		}
		return nil, unknown(name)
	})
}

// Remove forgets an account, if it is there. Its archive stays on disk.
func (s *Store) Remove(name string) error {
	return s.Edit(func(accounts []Account) ([]Account, error) {
		return slices.DeleteFunc(accounts, func(a Account) bool { return a.Name == name }), nil
	})
}

// Edit replaces the list with what change makes of it, while no other process
// can. The new list is on disk when Edit returns.
func (s *Store) Edit(change func([]Account) ([]Account, error)) error {
	if err := os.MkdirAll(filepath.Dir(s.path), config.DirMode); err != nil {
		return fault.New(fault.Unavailable, "cannot store the accounts: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(s.path+".lock", flock.SetPermissions(config.FileMode))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fault.New(fault.Unavailable, "cannot lock %s: %w", s.path, err).Then("try again")
	}
	defer lock.Close()

	accounts, err := s.List()
	if err != nil {
		return err
	}
	if accounts, err = change(accounts); err != nil {
		return err
	}
	return s.write(accounts)
}

func (s *Store) write(accounts []Account) error {
	stored := document{Version: formatVersion}
	for _, account := range accounts {
		if clean, _ := CleanName(account.Name); clean == "" || clean != account.Name {
			return fault.New(fault.Invalid, "%.80q cannot be the name of a workspace", account.Name)
		}
		stored.Accounts = append(stored.Accounts, seal(account))
	}
	if err := jsonfile.Write(s.path, stored); err != nil {
		return fault.New(fault.Unavailable, "cannot store the accounts: %w", err)
	}
	return nil
}

func index(accounts []Account, name string) int {
	return slices.IndexFunc(accounts, func(a Account) bool { return a.Name == name })
}

func unknown(name string) error {
	return fault.New(fault.NotFound, "there is no workspace %q", name).Then("`slackhand workspaces` lists them")
}
