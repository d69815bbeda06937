package forum

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/message"
)

const seatVersion = 1

// seat is what this machine must remember of a forum channel, since Slack
// cannot give it back. It holds no message text.
type seat struct {
	Version int    `json:"version"`
	Address string `json:"address"` // empty until the first join
	Left    bool   `json:"left,omitempty"`
	// Since is when this machine first joined. Tasks that ended earlier are no news.
	Since message.TS `json:"since"`
	// Pinned keeps each name with its owner when retention removes the registration.
	Pinned []fold.Agent `json:"pinned"`
	// Listed are the arrivals that the inbox has shown already, in ascending order.
	Listed []int64 `json:"listed"`
}

// seatPath goes by IDs, so that a seat never passes to another person's login.
func (f *Forum) seatPath(owner account.Account, channel string) string {
	return f.path("seats", owner.TeamID+"-"+owner.UserID+"-"+channel+".json")
}

func (f *Forum) seatedChannels(owner account.Account) (channels []string) {
	prefix := strings.TrimSuffix(filepath.Base(f.seatPath(owner, "")), ".json")
	files, _ := os.ReadDir(f.path("seats")) // there is no folder before the first join
	for _, file := range files {
		if rest, isOwn := strings.CutPrefix(file.Name(), prefix); isOwn && strings.HasSuffix(rest, ".json") {
			channels = append(channels, strings.TrimSuffix(rest, ".json"))
		}
	}
	return channels
}

func readSeat(path string) (seat, error) {
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return seat{}, nil
	} else if err != nil {
		return seat{}, err
	}
	var read seat
	err = json.Unmarshal(stored, &read)
	switch {
	case read.Version > seatVersion:
		return seat{}, fault.New(fault.Invalid, "%s was written by a newer slackhand", path).Then("update slackhand")
	case err != nil:
		return seat{}, fault.New(fault.Invalid, "%s is damaged: %w", path, err).Then("remove it, and join the forum again")
	}
	return read, nil
}

// updateSeat changes the seat as it is on disk now, whatever other processes have done to it.
func (r *room) updateSeat(change func(*seat)) error {
	folder := filepath.Dir(r.seatPath)
	if err := os.MkdirAll(folder, config.DirMode); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(folder, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	current, err := readSeat(r.seatPath)
	if err != nil {
		return err
	}
	current.Version = seatVersion
	change(&current)
	stored, err := json.Marshal(current)
	if err != nil {
		return err
	}
	r.seat = current
	return renameio.WriteFile(r.seatPath, stored, config.FileMode)
}
