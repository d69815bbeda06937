package outbox

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/oklog/ulid/v2"

	"slackhand/helper/internal/jsonfile"
	"slackhand/helper/internal/markup"
)

// noticeInterval is the least time between two standing notices in a conversation.
const noticeInterval = 24 * time.Hour

// notice is a standing approval for one fixed text in one conversation.
type notice struct {
	Version int       `json:"version"`
	TeamID  string    `json:"team_id"`
	UserID  string    `json:"user_id"`
	Text    string    `json:"text"`
	Last    time.Time `json:"last"`
}

func (b *Box) noticePath(workspace, channel string) string {
	return b.path("notices", hash(workspace + "/" + channel)[:32]+".json")
}

func (b *Box) grant(plan *Plan) error {
	return jsonfile.Write(b.noticePath(plan.Workspace, plan.Channel), notice{formatVersion, plan.TeamID, plan.UserID, plan.Notice, b.Teams.Now()})
}

// SendNotice posts the notice that an earlier Raw had approved for the conversation.
// It does nothing if there is none, or if it or that write was posted in the last day.
func (b *Box) SendNotice(ctx context.Context, workspace, channel string) (sent bool, err error) {
	granted, due, err := b.claimNotice(b.noticePath(workspace, channel))
	if !due {
		return false, err
	}
	text := strings.NewReplacer(
		"{{id}}", ulid.MustNew(ulid.Timestamp(granted.Last), rand.Reader).String(),
		"{{sent}}", granted.Last.UTC().Format("2006-01-02T15:04:05.000Z")).Replace(granted.Text)
	p, _, err := b.beginAt(ctx, workspace, channel, ActionPost, "Post a notice to")
	if err != nil {
		return false, err
	}
	p.TeamID, p.UserID, p.Nonce, p.Text, p.Parts = granted.TeamID, granted.UserID, rand.Text(), markup.Text(text, nil), []markup.Part{{Text: text}}
	if _, err := p.seal(); err != nil {
		return false, err
	}
	_, err = b.send(ctx, p.Plan, Standing)
	return err == nil, err
}

// claimNotice uses up the day's notice before it is sent, so that neither a failure nor a second process repeats it.
func (b *Box) claimNotice(path string) (granted notice, due bool, err error) {
	lock := flock.New(b.path("notices", "lock"))
	if held, err := lock.TryLock(); !held {
		return granted, false, ignoreMissing(err)
	}
	defer lock.Close()
	if found, err := jsonfile.Read(path, formatVersion, &granted); !found || err != nil || b.Teams.Now().Sub(granted.Last) < noticeInterval {
		return granted, false, err
	}
	granted.Last = b.Teams.Now()
	err = jsonfile.Write(path, granted)
	return granted, err == nil, err
}

// RevokeNotice ends the standing approval for a conversation.
func (b *Box) RevokeNotice(workspace, channel string) error {
	return ignoreMissing(os.Remove(b.noticePath(workspace, channel)))
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
