package forum

import (
	"os"
	"path/filepath"
	"strings"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/forum/fold"
	"slackhand/helper/internal/jsonfile"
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

// updateSeat changes the seat as it is on disk now, whatever other processes have done to it.
func (r *room) updateSeat(change func(*seat)) error {
	changed, err := jsonfile.Update(r.seatPath, seatVersion, func(stored *seat) {
		stored.Version = seatVersion
		change(stored)
	})
	if err == nil {
		r.seat = changed
	}
	return err
}
