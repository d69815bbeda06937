package outbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/plaintext"
	"slackhand/helper/message"
)

var idForm = plaintext.Pattern(`^[a-z2-7]{12}$`)

func (b *Box) planPath(id string) string { return b.path("pending", id+".json") }

func (b *Box) store(id string, stored []byte) error {
	// Plans hold text that was never sent, which should not lie about.
	for _, old := range b.storedIDs() {
		if info, err := os.Stat(b.planPath(old)); err == nil && time.Since(info.ModTime()) > Lifetime {
			_ = os.Remove(b.planPath(old)) // another process may have been first
		}
	}
	return jsonfile.Write(b.planPath(id), json.RawMessage(stored))
}

func (b *Box) storedIDs() (ids []string) {
	entries, _ := os.ReadDir(b.path("pending")) // without the folder nothing is pending
	for _, entry := range entries {
		if id := strings.TrimSuffix(entry.Name(), ".json"); idForm().MatchString(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Waiting returns the plans that can be approved, oldest first.
func (b *Box) Waiting() ([]Outcome, error) {
	var plans []*Plan
	for _, id := range b.storedIDs() {
		if plan, err := b.Pending(id); err == nil {
			plans = append(plans, plan)
		}
	}
	slices.SortFunc(plans, func(a, b *Plan) int { return a.Expires.Compare(b.Expires) })
	waiting := []Outcome{}
	for _, plan := range plans {
		waiting = append(waiting, plan.Outcome())
	}
	return waiting, b.Teams.CheckPersonal()
}

// Outcome describes a stored plan that nobody has decided on.
func (p *Plan) Outcome() Outcome { return Outcome{State: Pending, ID: p.ID, Preview: p.Preview} }

// Pending returns a plan that can still be approved.
func (b *Box) Pending(id string) (*Plan, error) {
	if err := b.Teams.CheckPersonal(); err != nil {
		return nil, err
	}
	if id = strings.ToLower(message.Trim(id)); !idForm().MatchString(id) {
		return nil, fault.New(fault.Invalid, "%.40q is not the ID of a write", id).Then("give the %d characters after id= in the pending result", idLength)
	}
	stored, err := os.ReadFile(b.planPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, b.gone(id)
	} else if err != nil {
		return nil, err
	}
	plan := &Plan{ID: id}
	if idOf(stored) != id {
		return nil, fault.New(fault.Invalid, "not sent: the stored plan %s has been changed", id).Then("make the write again")
	}
	if err := decode(stored, plan); err != nil {
		return nil, err
	}
	if b.Teams.Now().After(plan.Expires) {
		_ = os.Remove(b.planPath(id)) // the next plan that is stored sweeps it up otherwise
		return nil, fault.New(fault.NotFound, "not sent: write %s has expired, ten minutes after it was planned", id).Then("make the write again")
	}
	return plan, nil
}

// decode refuses what a newer slackhand has written.
func decode(stored []byte, into any) error {
	var head struct{ Version int }
	if json.Unmarshal(stored, &head) == nil && head.Version > formatVersion {
		return fault.New(fault.Invalid, "the outbox holds format %d, and this slackhand reads up to %d", head.Version, formatVersion).Then("update slackhand")
	}
	decoder := json.NewDecoder(bytes.NewReader(stored))
	decoder.UseNumber() // a number is sent as it was planned
	return decoder.Decode(into)
}

// take gives a plan to exactly one caller: the one who removes its file.
func (b *Box) take(id string) (*Plan, error) {
	plan, err := b.Pending(id)
	if err != nil {
		return nil, err
	}
	if err = os.Remove(b.planPath(plan.ID)); errors.Is(err, fs.ErrNotExist) {
		return nil, b.gone(plan.ID)
	}
	return plan, err
}

func (b *Box) gone(id string) error {
	entries, _ := b.entries(1, func(entry Entry) bool { return entry.ID == id }) // they only make the message better
	if len(entries) == 0 {
		return fault.New(fault.NotFound, "no write %s is pending; it may have expired", id).Then("make the write again")
	}
	return fault.New(fault.NotFound, "write %s is no longer pending: %s", id, strings.TrimSpace(string(entries[0].State)+" "+entries[0].Permalink)).
		Then("an approval counts once; see `slackhand audit`")
}
