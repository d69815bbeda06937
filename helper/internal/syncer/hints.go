package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

const (
	hintPages = 5
	// hintEvery bounds how long the background goes by markers alone.
	hintEvery = time.Hour
)

// wantsHints is false for a sync that has seen every root whose thread may have changed.
func (p *pass) wantsHints() bool {
	return p.Account.Kind != account.Bot && (p.background && p.last.Hinted < before(p.began, hintEvery) ||
		slices.ContainsFunc(p.jobs, func(j *job) bool { return j.hides == anywhere || j.hides == furtherBack }))
}

// hiding is where a reply may be that the pass has not read.
type hiding int

const (
	nowhere     hiding = iota
	furtherBack        // under a root of the history
	anywhere           // also under one that has vanished from it
)

// hidingAtStart is asked before anything is read.
func (j *job) hidingAtStart() hiding {
	switch {
	case !j.readable():
		return nowhere
	case j.sweepDue() && (!j.isNew() || j.pass.last.Hinted == 0):
		return anywhere
	case !j.needsLook() || !j.inDoubt():
		return nowhere
	case j.seen.Partial || j.seen.Invalid != j.known().Invalid || j.Look != nil || j.Sweep != nil:
		return anywhere
	}
	return furtherBack
}

// leads are the threads, by conversation, in which Slack knows of a reply that the archive lacks.
type leads map[string][]message.TS

// followHints finds replies to roots that lie too far back for a look, or have vanished from history.
func (p *pass) followHints(ctx context.Context) {
	if p.stopped() != nil {
		return
	}
	found := leads{}
	err := p.searchReplies(ctx, found)
	if (err == nil || isSkip(err)) && p.Account.Kind == account.Session && slices.ContainsFunc(p.jobs, func(j *job) bool { return j.Flagged }) {
		err = p.followedThreads(ctx, found)
	}
	if err != nil && !isSkip(err) { // without hints the next sweep finds the same
		p.halt(err)
	}
	p.each(ctx, p.jobs, func(j *job, ctx context.Context) error {
		for _, root := range slices.Compact(slices.Sorted(slices.Values(found[j.ID]))) {
			changes, err := j.fetchThread(ctx, thread{root: root})
			if err != nil {
				return err
			}
			if j.puzzled && changes != (Changes{}) {
				j.Owed = false
			}
		}
		return nil
	})
	if p.stopped() == nil {
		p.last.Hinted = p.began
	}
}

func (p *pass) searchReplies(ctx context.Context, found leads) error {
	since, query := p.last.Hinted, "is:thread"
	if p.Full {
		since = 0
	}
	if since != 0 { // after: leaves out the day that it names, in a time zone of Slack's choosing
		query += " after:" + before(since, 2*day).Time().UTC().Format(time.DateOnly)
	}
	for page := 1; page <= hintPages; page++ {
		answer, err := p.Slack.Call(p.paced(ctx), "search.messages", slack.Args{"query": query, "sort": "timestamp", "count": 100, "page": page})
		if err := p.judge(ctx, err); err != nil {
			return err
		}
		more := false
		for _, match := range answer.Get("messages.matches").Array() {
			link, _ := message.ParseTarget(match.Get("permalink").Str)
			ts := message.OptionalTS(match.Get("ts").Str)
			lacking, err := p.consider(ctx, found, match.Get("channel.id").Str, link.Thread, ts)
			if err != nil {
				return err
			}
			more = lacking || ts > since
		}
		if !more || int64(page) >= answer.Get("messages.paging.pages").Int() {
			break
		}
	}
	return nil
}

// followedThreads reads the newest of the threads that the user follows, which unlike search does not lag.
func (p *pass) followedThreads(ctx context.Context, found leads) error {
	answer, err := p.Slack.Call(p.paced(ctx), "subscriptions.thread.getView", slack.Args{"limit": 10})
	if err := p.judge(ctx, err); err != nil {
		return err
	}
	for _, root := range answer.Get("threads.#.root_msg").Array() {
		ts, latest := message.OptionalTS(root.Get("ts").Str), message.OptionalTS(root.Get("latest_reply").Str)
		if _, err := p.consider(ctx, found, root.Get("channel").Str, ts, latest); err != nil {
			return err
		}
	}
	return nil
}

// consider adds a lead if the reply is wanted and not stored.
func (p *pass) consider(ctx context.Context, found leads, channel string, root, reply message.TS) (bool, error) {
	at := slices.IndexFunc(p.jobs, func(j *job) bool { return j.ID == channel })
	if at < 0 || root == 0 || reply <= root || p.jobs[at].isNew() || reply < p.jobs[at].Floor {
		return false, nil
	}
	purged, err := p.Archive.Purged(ctx, channel)
	if err != nil || reply <= purged {
		return false, err
	}
	_, stored, err := p.Archive.Get(ctx, message.Key{Channel: channel, TS: reply})
	if stored || err != nil {
		return false, err
	}
	found[channel] = append(found[channel], root)
	return true, nil
}

// learnAuthors looks up those who wrote most of the new messages, so that the
// archive has their names offline. The rest are looked up when they are shown.
func (p *pass) learnAuthors(ctx context.Context) {
	const most, patience = 100, 10 * time.Second
	var unknown []string
	for _, id := range slices.SortedFunc(maps.Keys(p.authors), func(a, b string) int { return cmp.Compare(p.authors[b], p.authors[a]) }) {
		if _, known, err := p.Archive.Person(ctx, id); err == nil && !known && len(unknown) < most {
			unknown = append(unknown, id)
		}
	}
	if len(unknown) > 0 && p.stopped() == nil {
		p.Directory.People(slack.WaitUntil(p.paced(ctx), time.Now().Add(patience)), unknown)
	}
}
