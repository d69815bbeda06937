package login

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

const triedVersion = 1

// tried is the latest sign-in with token_file and cookie_file.
type tried struct {
	Version int       `json:"version"`
	Files   [2]string `json:"files"`
	// Rejected is the fingerprint of the secrets, if they did not get in.
	Rejected string `json:"rejected,omitempty"`
}

func (f Flow) triedPath() string { return filepath.Join(f.teams.Paths.Data, "secret-files.json") }

func (f Flow) hasFiles() bool { return f.settings.TokenFile != "" || f.settings.CookieFile != "" }

// AdoptFiles signs in with token_file and cookie_file when they are newly set. It does so once,
// so that a logout or another login holds, and Slack is not asked again about what it has rejected.
func AdoptFiles(ctx context.Context, teams *team.Registry) error {
	const patience = 10 * time.Second
	f, err := New(teams, "")
	if err != nil || !f.hasFiles() || !f.filesAreNew() {
		return nil // wrong settings are for the caller's own work to report
	}
	lock, err := config.Lock(f.triedPath())
	if err != nil {
		return err
	}
	defer lock.Close()
	if f.filesAreNew() { // or another process has been first
		_, err = f.files(slack.WaitUntil(ctx, time.Now().Add(patience)))
	}
	return err
}

func (f Flow) filesAreNew() bool {
	var last tried
	_, _ = jsonfile.Read(f.triedPath(), triedVersion, &last) // without it, the files are tried once more
	filed := f.filed()
	if last.Files != [2]string{filed.TokenFile, filed.CookieFile} {
		return true
	} else if last.Rejected == "" {
		return false
	}
	_, err := filed.ReadFiles()
	return err != nil || filed.Fingerprint() != last.Rejected
}

// files signs in with token_file and cookie_file. The secrets stay there, and
// are read again whenever they are needed.
func (f Flow) files(ctx context.Context) (Result, error) {
	filed := f.filed()
	found, err := f.findFiled(&filed)
	if err != nil {
		return Result{}, err
	}
	result, err := f.admit(ctx, []candidate{found})
	now := tried{Version: triedVersion, Files: [2]string{filed.TokenFile, filed.CookieFile}}
	if fault.Is(err, fault.AuthFailed) {
		now.Rejected = filed.Fingerprint()
	} else if err != nil {
		return result, err
	}
	return result, errors.Join(err, jsonfile.Write(f.triedPath(), now))
}

func (f Flow) filed() account.Credentials {
	paths, getenv := f.teams.Paths, f.teams.Getenv
	return account.Credentials{TokenFile: paths.OfSetting(f.settings.TokenFile, getenv), CookieFile: paths.OfSetting(f.settings.CookieFile, getenv)}
}

func (f Flow) findFiled(filed *account.Credentials) (candidate, error) {
	text, err := filed.ReadFiles()
	if err != nil {
		return candidate{}, err
	}
	candidates, err := f.find(text)
	if err != nil {
		return candidate{}, fault.From(err).Then("a session needs token_file and cookie_file, or cookie_file with the workspace's address in it too")
	}
	found := candidates[0]
	if filed.TokenFile != "" && found.Credentials.Token != filed.Token {
		return candidate{}, fault.New(fault.Invalid, "token_file and cookie_file hold several tokens").Then("keep only the one to sign in with")
	}
	if found.Credentials.TokenFile = filed.TokenFile; found.Kind == account.Session {
		found.Credentials.CookieFile = cmp.Or(filed.CookieFile, filed.TokenFile) // one file may hold both
	}
	return found, nil
}
