package syncer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// saveEvery bounds the calls that a crash makes the next sync repeat.
const saveEvery = 20

// position is where a look or a sweep has got to. Both walk from the newest
// message down, and read the threads of a page before the next page.
type position struct {
	Began   message.TS `json:"began"`
	Markers Markers    `json:"markers,omitzero"` // as they were then
	Floor   message.TS `json:"floor,omitzero"`
	Next    message.TS `json:"next,omitzero"` // all above this is done; zero at the start
	Newest  message.TS `json:"newest,omitzero"`
	Spare   int        `json:"spare,omitzero"` // pages still to read once the goal is reached
	Calls   int        `json:"calls,omitzero"`
	Routine bool       `json:"routine,omitzero"` // it may take many syncs

	Dropped bool `json:"dropped,omitzero"` // messages below the floor were left out
	Changed bool `json:"changed,omitzero"` // it found a reply, an edit or a reaction
	Removed bool `json:"removed,omitzero"` // it found a deletion
}

// walker moves a position on, one page or thread at a time.
type walker struct {
	*position
	job         *job
	goal        message.TS
	limit       int // of the first page
	everyThread bool

	purged  message.TS
	replies map[message.TS]summed // the stored ones above the position, by root
	cursor  string
	threads []thread   // still to read on this page, newest first
	oldest  message.TS // the oldest message that Slack has shown

	lastPage, atBeginning, limited bool

	// What this process has met on its way.
	unchanged               []liveThread // threads that were not read
	latestReply             message.TS
	added, changedInHistory int
}

// liveThread is a root with the time of its latest reply.
type liveThread struct{ root, latest message.TS }

// summed is what a root says about its replies.
type summed struct {
	count  int
	latest message.TS
}

func (w *walker) done() bool { return w.lastPage && len(w.threads) == 0 }

func (w *walker) advance(ctx context.Context, steps int) error {
	if err := w.prepare(ctx); err != nil {
		return err
	}
	for step := 1; step <= steps && !w.done(); step++ {
		read := w.readPage
		if len(w.threads) > 0 {
			read = w.readThread
		}
		if err := read(ctx); err != nil {
			return err
		}
		if len(w.threads) == 0 && !w.lastPage && w.oldest != message.Latest {
			w.Next = w.oldest - 1
		}
		w.Calls++
		if step%saveEvery == 0 {
			if err := w.job.save(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// prepare makes up for what an earlier process knew when it stopped.
func (w *walker) prepare(ctx context.Context) (err error) {
	if w.replies != nil {
		return nil
	}
	if w.purged, err = w.job.pass.Archive.Purged(ctx, w.job.ID); err != nil {
		return err
	}
	w.replies, w.oldest = map[message.TS]summed{}, message.Latest
	if w.Next != 0 {
		_, err = w.outline(ctx, message.Range{Since: w.Next + 1})
	}
	return err
}

// outline returns the stored top-level messages of a span, and sums up its replies.
func (w *walker) outline(ctx context.Context, span message.Range) (map[message.TS]bool, error) {
	stored, err := w.job.pass.Archive.Outline(ctx, w.job.ID, span)
	topLevel := map[message.TS]bool{}
	for _, record := range stored {
		switch known := w.replies[record.ThreadTS]; {
		case record.Deleted:
		case record.IsReply():
			w.replies[record.ThreadTS] = summed{known.count + 1, max(known.latest, record.TS)}
		default:
			topLevel[record.TS] = true
		}
	}
	return topLevel, err
}

// readPage pages by time, since a cursor would not last until the next sync.
// It gives no lower bound: older messages prove that a missing one was deleted.
func (w *walker) readPage(ctx context.Context) error {
	span := message.Range{Until: w.Next}
	page, asked, err := w.job.pass.messages(ctx, slack.PageRequest{Channel: w.job.ID, Range: span, Limit: w.limit, Cursor: w.cursor})
	if err != nil {
		return err
	}
	w.cursor = ""
	if len(page.Records) == 0 && page.Next != "" {
		w.cursor = page.Next
		return nil
	}
	if len(page.Records) > 0 {
		w.oldest = page.Records[0].TS
		w.Newest = max(w.Newest, page.Records[len(page.Records)-1].TS)
	}
	proven, err := w.job.provenSince(ctx, page, asked)
	if err != nil {
		return err
	}
	span.Since = min(w.oldest, proven)
	stored, err := w.outline(ctx, span)
	if err != nil {
		return err
	}
	shown, err := w.store(ctx, page.Records, stored, proven, asked)
	if err != nil {
		return err
	}
	w.atBeginning, w.limited = page.Next == "", page.Next == "" && page.Limited
	if w.atBeginning && !w.limited && w.job.hides == furtherBack {
		w.job.hides = nowhere
	}
	if reached := w.oldest <= max(w.goal, w.purged); w.atBeginning || reached && w.Spare == 0 {
		w.lastPage = true
	} else if reached {
		w.Spare--
	}
	w.chooseThreads(page.Records, shown, message.Range{Since: proven, Until: span.Until})
	w.limit = 0
	return nil
}

// store keeps what is wanted of a page, marks what it lacks, and returns what it shows.
func (w *walker) store(ctx context.Context, records []message.Record, stored map[message.TS]bool, proven message.TS, asked time.Time) (map[message.TS]bool, error) {
	shown := make(map[message.TS]bool, len(records))
	var wanted []message.Record
	for _, record := range records {
		shown[record.TS] = true
		if max(record.TS, record.LatestReply) >= w.Floor || stored[record.TS] {
			wanted = append(wanted, record)
		}
		w.Dropped = w.Dropped || record.TS < w.Floor
	}
	var gone []message.TS
	for ts := range stored {
		if ts >= proven && !shown[ts] {
			gone = append(gone, ts)
		}
	}
	changes, err := w.job.record(ctx, wanted, gone, asked)
	w.note(changes.Changed, changes.Deleted)
	w.added += changes.Added
	w.changedInHistory += changes.Changed
	// A new tombstone is a deletion too.
	w.Removed = w.Removed || slices.ContainsFunc(records, func(r message.Record) bool { return r.Subtype == message.Tombstone && stored[r.TS] })
	return shown, err
}

func (w *walker) note(changed, deleted int) {
	w.Changed, w.Removed = w.Changed || changed+deleted > 0, w.Removed || deleted > 0
}

func (w *walker) chooseThreads(records []message.Record, shown map[message.TS]bool, proven message.Range) {
	floor := max(w.Floor, w.purged+1)
	for _, top := range records {
		stored := w.replies[top.TS]
		delete(w.replies, top.TS)
		w.latestReply = max(w.latestReply, top.LatestReply)
		wanted := max(top.LatestReply, stored.latest) >= floor || top.TS >= floor && top.ReplyCount > 0
		switch {
		case top.IsReply() || !wanted:
		case w.everyThread || top.LatestReply != stored.latest || top.ReplyCount != stored.count && top.TS >= floor:
			w.threads = append(w.threads, thread{root: top.TS})
		default:
			w.unchanged = append(w.unchanged, liveThread{top.TS, top.LatestReply})
		}
	}
	// Replies can outlive their root, and a root can lie below the last page.
	for root, stored := range w.replies {
		lost := proven.Contains(root) && !shown[root] && (w.everyThread || w.limit != smallPage || w.Removed)
		beyond := w.everyThread && w.lastPage && !w.atBeginning && root < w.oldest && stored.latest >= floor
		if lost || beyond {
			w.threads = append(w.threads, thread{root: root, rootDeleted: lost})
		}
	}
	slices.SortFunc(w.threads, func(a, b thread) int { return cmp.Compare(b.root, a.root) })
}

func (w *walker) readThread(ctx context.Context) error {
	next := w.threads[0]
	if err := w.fetchThread(ctx, next); err != nil {
		return err
	}
	w.threads = w.threads[1:]
	if next.root >= w.oldest {
		w.Next = next.root - 1
	}
	return nil
}

func (w *walker) fetchThread(ctx context.Context, wanted thread) error {
	changes, err := w.job.fetchThread(ctx, wanted)
	w.note(changes.Added+changes.Changed, changes.Deleted)
	w.added += changes.Added
	return err
}
