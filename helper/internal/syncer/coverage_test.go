package syncer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/export"
	"slackhand/helper/message"
)

// importOps imports an export of ops that has one message at each of the times.
func (w *world) importOps(times ...time.Time) {
	files := fstest.MapFS{
		"users.json":    {Data: []byte(`[]`)},
		"channels.json": {Data: fmt.Appendf(nil, `[{"id":%q,"name":"ops","created":1}]`, w.ops)},
	}
	for _, at := range times {
		files["ops/"+at.Format(time.DateOnly)+".json"] = &fstest.MapFile{Data: fmt.Appendf(nil, `[{"ts":"%s","text":"x"}]`, w.PostAt(at, w.ops, w.ana, "x"))}
	}
	source, err := export.OpenFS(files)
	if err == nil {
		_, err = export.Import(w.t.Context(), source, w.home.Default().Archive, export.Options{Now: w.Now()})
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

func TestScatteredMessagesCoverNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.threads(w.ops, 1, 2)
	if _, err := w.home.Default().Store(t.Context(), w.Messages(w.ops)[2:3], w.Now()); err != nil {
		t.Fatal(err)
	}
	if w.coverage() != (Covered{}) || w.coverage(w.ops) != (Covered{}) {
		t.Errorf("coverage = %+v", w.coverage())
	}
	w.sync()
	w.wantEqual()
}

func TestAnImportExtendsTheCoverageOnlyWhereItMeetsTheSync(t *testing.T) {
	t.Parallel()
	for lastDay, wantDays := range map[int]int{80: 300, 100: 90} {
		w := newWorld(t, account.Session)
		w.importOps(w.ago(300), w.ago(lastDay))
		if all, ops := w.coverage(), w.coverage(w.ops); all != (Covered{}) || ops.AsOf.Sub(w.ago(lastDay)).Abs() > time.Hour {
			t.Errorf("before a sync: all %+v, ops %+v", all, ops)
		}
		w.sync()
		if covered := w.coverage(); covered.Since.Time().Sub(w.ago(wantDays)).Abs() > time.Hour || covered.AsOf.Before(w.ago(1)) {
			t.Errorf("with an export up to %d days ago: %+v", lastDay, covered)
		}
	}
}

func TestAnArchiveWithoutALoginIsCoveredByItsImports(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	oldest := w.ago(300)
	w.importOps(oldest, w.ago(200))
	for kind, since := range map[account.Kind]message.TS{account.Local: message.At(oldest), account.Demo: 0} {
		if err := w.home.Accounts.Put(account.Account{Name: w.Domain, Kind: kind, TeamID: w.TeamID}); err != nil {
			t.Fatal(err)
		}
		if covered := w.coverage(); covered.Since != since || covered.AsOf.IsZero() {
			t.Errorf("%s: %+v", kind, covered)
		}
	}
}

func TestWhatThePlanHidWhileNobodySyncedIsNotCovered(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.post(w.ops, 200, "before the first sync's reach")
	w.SetFreePlan(true)
	w.Post(w.ops, w.ana, "seen")
	w.sync()
	missed := w.Post(w.ops, w.ana, "missed")
	w.Advance(100 * day)
	w.Post(w.ops, w.ana, "back")
	w.sync()
	if covered := w.coverage(); covered.Since <= missed || w.status().Messages != 2 {
		t.Errorf("coverage = %+v, status = %+v", covered, w.status())
	}
	w.SetFreePlan(false)
	w.home.Configure(unpaced + "[archive]\ndays = 0\n")
	w.sync()
	w.wantTrueCoverage(w.ops)
	w.wantEqual()
}

func TestASyncSurvivesAReindex(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.threads(w.ops, 3, 2)
	w.sync()
	if _, err := w.home.Default().Archive.Reindex(t.Context()); err != nil {
		t.Fatal(err)
	}
	if w.coverage().AsOf.IsZero() {
		t.Error("the coverage is lost")
	}
	w.sync()
	w.wantCalls(2) // the list of what is joined was a cache
}

func TestWhatDamageTookIsNotCoveredAndIsFetchedAgain(t *testing.T) {
	t.Parallel()
	for _, repair := range []func(*archive.Archive, context.Context) (archive.Checked, error){(*archive.Archive).Verify, (*archive.Archive).Reindex} {
		w := newWorld(t, account.Session)
		w.importOps(w.ago(300), w.ago(80))
		store := w.home.Default().Archive
		path := filepath.Join(w.home.Paths.Archive(w.Domain), "log.jsonl.zst")
		w.sync()
		w.threads(w.ops, 3, 2)
		early, _ := os.ReadFile(path)
		w.sync()
		w.Advance(100 * day) // what was wanted once is fetched, also from before archive.days
		log, _ := os.ReadFile(path)
		log[len(early)+30] ^= 0xff
		if err := os.WriteFile(path, log, 0o600); err != nil {
			t.Fatal(err)
		}
		if checked, err := repair(store, t.Context()); err != nil || checked.DamagedBytes == 0 || w.difference() == "" {
			t.Fatalf("no message was lost: %+v, %v", checked, err)
		}
		if all, ops := w.coverage(), w.coverage(w.ops); all != (Covered{}) || ops != (Covered{}) || w.status().Backlog != 1 {
			t.Errorf("all %+v, ops %+v, status %+v", all, ops, w.status())
		}
		if w.sync(); w.coverage().AsOf.IsZero() {
			t.Error("the coverage has not come back")
		}
		w.wantEqual()
		w.sync()
		w.wantCalls(1)
	}
}

func syncedWorkspace(b *testing.B) *world {
	w := newWorld(b, account.Session)
	for i := range 199 {
		w.threads(w.channel(fmt.Sprint("team-", i)), 3, 2)
	}
	w.sync()
	return w
}

func BenchmarkCoverage(b *testing.B) {
	w := syncedWorkspace(b)
	opened := w.home.Default()
	for name, channels := range map[string][]string{"all": nil, "one": {w.ops}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Coverage(b.Context(), opened, channels); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkIdleSync(b *testing.B) {
	w := syncedWorkspace(b)
	for b.Loop() {
		w.sync()
	}
	b.ReportMetric(float64(w.Count()), "calls/op")
}
