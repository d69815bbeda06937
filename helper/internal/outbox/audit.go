package outbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// Entry is the audit log's record of one write.
type Entry struct {
	Version     int       `json:"version"`
	Time        time.Time `json:"time"`
	ID          string    `json:"id"`
	State       State     `json:"state"`
	Approval    Approval  `json:"approval,omitempty"`
	Workspace   string    `json:"workspace"`
	Action      Action    `json:"action"`
	Verb        string    `json:"verb"`
	Destination string    `json:"destination"`
	At          time.Time `json:"at,omitzero"`
	Receipt
	// Text is the start of the text. It is left out when it may hold a secret, or the archive keeps no text.
	Text   string `json:"text,omitempty"`
	Length int    `json:"length,omitempty"`
	SHA256 string `json:"sha256,omitempty"`
	Files  []File `json:"files,omitempty"`
	Error  string `json:"error,omitempty"`
}

const (
	auditFile    = "audit.jsonl"
	auditExcerpt = 300
)

func (b *Box) record(outcome Outcome, keepsText bool, failure error) error {
	preview := outcome.Preview
	entry := Entry{
		Version: formatVersion, Time: b.Teams.Now(), ID: outcome.ID, State: outcome.State, Approval: outcome.Approval, Receipt: outcome.Receipt,
		Workspace: preview.Workspace, Action: preview.Action, Verb: preview.Verb, Destination: preview.Destination, At: preview.At, Files: preview.Files,
	}
	if preview.Text != "" {
		entry.Length, entry.SHA256 = utf8.RuneCountInString(preview.Text), hash(preview.Text)
	}
	if keepsText && len(preview.Secrets) == 0 {
		entry.Text = excerpt(preview.Text, auditExcerpt)
	}
	if failure != nil {
		entry.Error = excerpt(fault.From(failure).Message, auditExcerpt)
	}
	line, err := json.Marshal(entry)
	if err = errors.Join(err, os.MkdirAll(b.path(), config.DirMode)); err != nil {
		return err
	}
	file, err := os.OpenFile(b.path(auditFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, config.FileMode)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n')) // in one piece, so that processes do not mix their lines
	return errors.Join(err, file.Sync(), file.Close())
}

// Audit returns the latest writes that were approved or declined, oldest first.
// An empty workspace means all of them.
func (b *Box) Audit(workspace string, limit int) ([]Entry, error) {
	if err := b.Teams.CheckPersonal(); err != nil {
		return nil, err
	}
	// The log outlives a workspace, so a name that none has now is taken as it is.
	if in, err := b.Teams.Team(workspace); err == nil && workspace != "" {
		workspace = in.Account.Name
	}
	return b.entries(limit, func(entry Entry) bool { return workspace == "" || entry.Workspace == workspace })
}

// entries gives the last word on each write.
func (b *Box) entries(limit int, wanted func(Entry) bool) ([]Entry, error) {
	const longestLine, concurrentWrites = 1 << 20, 256
	entries := []Entry{}
	file, err := os.Open(b.path(auditFile))
	if errors.Is(err, fs.ErrNotExist) {
		return entries, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, longestLine)
	for lines.Scan() {
		var entry Entry
		if err := decode(lines.Bytes(), &entry); fault.Is(err, fault.Invalid) {
			return nil, err
		} else if err != nil || !wanted(entry) { // a crash can tear a line
			continue
		}
		// A write's first entry is never far behind its second.
		recent := max(len(entries)-concurrentWrites, 0)
		kept := slices.DeleteFunc(entries[recent:], func(earlier Entry) bool { return earlier.ID == entry.ID })
		entries = append(entries[:recent+len(kept)], entry)
		entries = entries[max(len(entries)-limit, 0):]
	}
	return entries, lines.Err()
}
