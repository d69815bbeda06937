package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"slackhand/helper/internal/archive"
	"slackhand/helper/message"
)

// trial is one operation with its baseline.
type trial struct {
	title    string
	run      func() (results int, err error)
	baseline string
}

// workload knows the conversations and the person that filters name.
type workload struct {
	ctx          context.Context
	archive      *archive.Archive
	channels     []string // from the busiest on
	busy, quiet  string
	person, rare string
	page         []message.Record // from the middle of the busiest channel
}

func measureQueries(ctx context.Context, dir, rare string) error {
	opened, err := archive.Open(filepath.Join(dir, archiveName))
	if err != nil {
		return err
	}
	defer opened.Close()
	plain, err := openPlain(dir)
	if err != nil {
		return err
	}
	defer plain.Close()
	w, err := newWorkload(ctx, opened, rare)
	if err != nil {
		return err
	}
	deep, err := w.deepPage()
	if err != nil {
		return err
	}
	reopen := trial{"open, count and close", func() (int, error) { return w.reopen(dir) }, `SELECT count(*) FROM messages`}
	fmt.Printf("\n%-36s %8s %12s %8s\n", "median of 7 (baseline: of 3)", "CPU ms", "baseline ms", "results")
	for _, one := range slices.Concat(w.searches(), []trial{deep}, w.reads(), []trial{reopen}) {
		took, results, err := median(7, one.run)
		if err != nil {
			return fmt.Errorf("%s: %w", one.title, err)
		}
		baseline, _, err := median(3, func() (int, error) { return drain(plain, one.baseline) })
		if err != nil {
			return fmt.Errorf("baseline of %s: %w", one.title, err)
		}
		fmt.Printf("%-36s %8.1f %12.1f %8d\n", one.title, took.Seconds()*1e3, baseline.Seconds()*1e3, results)
	}
	return nil
}

func median(runs int, run func() (int, error)) (took time.Duration, results int, err error) {
	times := make([]time.Duration, runs)
	for i := range times {
		start := cpuTime()
		if results, err = run(); err != nil {
			return 0, 0, err
		}
		times[i] = cpuTime() - start
	}
	slices.Sort(times)
	return times[runs/2], results, nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for other arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func newWorkload(ctx context.Context, opened *archive.Archive, rare string) (*workload, error) {
	counts, err := opened.Counts(ctx)
	if err != nil {
		return nil, err
	}
	stats, err := opened.Stats(ctx)
	if err != nil {
		return nil, err
	}
	channels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return counts[b] - counts[a] })
	w := &workload{ctx: ctx, archive: opened, rare: rare, channels: channels, busy: channels[0], quiet: channels[len(channels)-1]}
	w.page, err = opened.List(ctx, archive.Filter{Channels: channels[:1], Range: message.Range{Until: (stats.Oldest + stats.Newest) / 2}, Limit: 100})
	if err != nil {
		return nil, err
	}
	w.person = w.page[0].User
	return w, nil
}

func (w *workload) search(text string, s archive.Search) (hits archive.Hits, err error) {
	if s.Query, err = archive.ParseQuery(text, time.Now()); err != nil {
		return hits, err
	}
	return w.archive.Search(w.ctx, s)
}

func (w *workload) searchTrial(title, text string, s archive.Search, baseline string) trial {
	return trial{title, func() (int, error) {
		hits, err := w.search(text, s)
		return len(hits.Records), err
	}, baseline}
}

func (w *workload) searches() (trials []trial) {
	for _, text := range []string{
		w.rare, "the", "deploy", "xylophone", "deploy timeout", "the to and a of it", "the to and a of it is that in for you we", "error OR timeout OR rollback",
		`"the to"`, `"deploy error"`, `"the to the a"`, `"to the it and the a"`, "t*", "th*", "ba*", "the*", "depl*", "bak*", "ba* ko*",
	} {
		trials = append(trials, w.searchTrial(text, text, archive.Search{}, ranked(text, "")))
	}
	for _, text := range []string{"障", "障害", "障害対応"} {
		trials = append(trials, w.searchTrial(fmt.Sprintf("Japanese, %d characters", len([]rune(text))), text, archive.Search{}, scanned(`text LIKE '%`+text+`%'`)))
	}
	day := w.page[0].TS.Time().Format(time.DateOnly)
	in := func(channels ...string) archive.Search { return archive.Search{Channels: channels} }
	return append(trials,
		w.searchTrial("the, newest first", "the", archive.Search{Newest: true}, scanned(`rowid IN (SELECT rowid FROM words WHERE words MATCH 'the')`)),
		w.searchTrial("the -to -and", "the -to -and", archive.Search{}, ranked("the NOT to NOT and", "")),
		w.searchTrial("-the", "-the", archive.Search{}, scanned(`rowid NOT IN (SELECT rowid FROM words WHERE words MATCH 'the')`)),
		w.searchTrial("the in: a busy channel", "the", in(w.busy), ranked("the", `AND channel = '`+w.busy+`'`)),
		w.searchTrial("the in: a quiet channel", "the", in(w.quiet), ranked("the", `AND channel = '`+w.quiet+`'`)),
		w.searchTrial("t* in: a quiet channel", "t*", in(w.quiet), ranked("t*", `AND channel = '`+w.quiet+`'`)),
		w.searchTrial("th* in: a quiet channel", "th*", in(w.quiet), ranked("th*", `AND channel = '`+w.quiet+`'`)),
		w.searchTrial("timeout in: all but one channel", "timeout", in(w.channels[1:]...), ranked("timeout", `AND channel != '`+w.busy+`'`)),
		w.searchTrial("the from: in:", "the", archive.Search{Users: []string{w.person}, Channels: []string{w.busy}},
			ranked("the", `AND user = '`+w.person+`' AND channel = '`+w.busy+`'`)),
		w.searchTrial("the before:", "the before:"+day, archive.Search{}, ranked("the", fmt.Sprint("AND ts < ", int64(w.page[0].TS)))),
		w.searchTrial("has:link is:thread", "has:link is:thread", archive.Search{}, scanned(`text LIKE '%://%' AND thread != 0`)),
	)
}

func (w *workload) deepPage() (trial, error) {
	const depth = 10_000
	hits, err := w.search("the", archive.Search{Limit: depth})
	if err != nil {
		return trial{}, err
	}
	s := archive.Search{Cursor: hits.Cursors[len(hits.Cursors)-10]}
	return w.searchTrial("the, page 500", "the", s, fmt.Sprint(ranked("the", ""), " OFFSET ", depth)), nil
}

func (w *workload) reads() []trial {
	list := func(title string, filter archive.Filter, where string) trial {
		filter.Limit = 50
		return trial{title, func() (int, error) {
			records, err := w.archive.List(w.ctx, filter)
			return len(records), err
		}, `SELECT raw FROM messages WHERE ` + where + ` ORDER BY ts DESC LIMIT 50`}
	}
	page := func(title, channel string, until message.TS) trial {
		return list(title, archive.Filter{Channels: []string{channel}, HistoryOnly: true, Range: message.Range{Until: until}},
			fmt.Sprintf(`channel = '%s' AND ts <= %d AND thread IN (0, ts)`, channel, until))
	}
	root := slices.MaxFunc(w.page, func(a, b message.Record) int { return a.ReplyCount - b.ReplyCount }).TS
	return []trial{
		page("newest page of a busy channel", w.busy, message.Latest),
		page("deep page of a busy channel", w.busy, w.page[0].TS),
		page("newest page of a quiet channel", w.quiet, message.Latest),
		list("a thread", archive.Filter{Channels: []string{w.busy}, Thread: root}, fmt.Sprintf(`channel = '%s' AND thread = %d`, w.busy, root)),
		{"store 100 unchanged messages", func() (int, error) {
			_, err := w.archive.Put(w.ctx, w.page, time.Now())
			return len(w.page), err
		}, fmt.Sprintf(`SELECT raw FROM messages WHERE channel = '%s' AND ts <= %d ORDER BY ts DESC LIMIT 100`, w.busy, w.page[0].TS)},
	}
}

func (w *workload) reopen(dir string) (int, error) {
	again, err := archive.Open(filepath.Join(dir, archiveName))
	if err != nil {
		return 0, err
	}
	defer again.Close()
	stats, err := again.Stats(w.ctx)
	return stats.Messages, err
}
