package workspace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/archive/terms"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// author is whom a filter such as from: names. The zero author is anyone.
type author struct {
	ids []string
	// signature is a bot's folded name. Its IDs may sign with other names too.
	signature string
}

// scannedForBots is how many of the newest archived messages tell which bots there are. Slack lists none.
const scannedForBots = 20_000

// authorNamed finds a person, or else a bot by the name that its messages show.
func authorNamed(ctx context.Context, t *team.Team, typed string) (author, error) {
	name := message.PersonName(typed)
	person, err := t.Directory.Person(ctx, name)
	switch {
	case err == nil:
		return author{ids: []string{person.ID}}, nil
	case !fault.Is(err, fault.NotFound):
		return author{}, err
	case name[0] == 'B' && message.IsPersonID("U"+name[1:]) && strings.ContainsAny(name, "0123456789"): // a bot's ID
		return author{ids: []string{name}}, nil
	}
	bot := author{signature: terms.Fold(name)}
	records, listErr := t.Archive.List(ctx, archive.Filter{Limit: scannedForBots})
	for _, record := range records {
		if record.User != "" && !slices.Contains(bot.ids, record.User) && bot.wrote(record) {
			bot.ids = append(bot.ids, record.User)
		}
	}
	if len(bot.ids) == 0 {
		return author{}, cmp.Or(listErr, err)
	}
	return bot, nil
}

func authorsNamed(ctx context.Context, t *team.Team, names []string) (authors []author, err error) {
	authors = make([]author, len(names))
	for i, name := range names {
		if authors[i], err = authorNamed(ctx, t, name); err != nil {
			return nil, err
		}
	}
	return authors, nil
}

func (a author) isAnyone() bool { return len(a.ids) == 0 }

func (a author) wrote(record message.Record) bool {
	if a.signature != "" {
		return terms.Fold(record.Signature()) == a.signature
	}
	return a.isAnyone() || a.ids[0] == record.User
}

// mayHaveReplied spares fetching a thread whose root lists everyone in it, and not the author.
func (a author) mayHaveReplied(root message.Record) bool {
	listed := gjson.Get(root.Raw, "reply_users").Array()
	complete := len(listed) > 0 && len(listed) >= int(gjson.Get(root.Raw, "reply_users_count").Int())
	return !complete || slices.ContainsFunc(listed, func(user gjson.Result) bool { return slices.Contains(a.ids, user.Str) })
}
