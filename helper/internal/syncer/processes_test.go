package syncer

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/team"
)

const roleVariable = "SYNCER_TEST_ROLE"

// TestMain also serves as the other processes of the tests below.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	t, err := team.NewRegistry(config.PathsUnder(os.Getenv("SLACKHAND_HOME")), os.Getenv).Team("")
	if err == nil && role == "sync" {
		_, err = Sync(context.Background(), t, Options{Progress: func(progress Progress) { fmt.Println(progress.Added) }})
	} else if err == nil {
		err = readUntilInputEnds(t)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func readUntilInputEnds(t *team.Team) error {
	var ended atomic.Bool
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); ended.Store(true) }()
	ctx := context.Background()
	query, err := archive.ParseQuery("reply", time.Now())
	for round := 0; err == nil && !ended.Load(); round++ {
		if _, err = t.Archive.Search(ctx, archive.Search{Query: query}); err == nil {
			_, err = Coverage(ctx, t, nil)
		}
		if round == 0 {
			fmt.Println("reading")
		}
		time.Sleep(40 * time.Millisecond)
	}
	return err
}

func (w *world) start(role string) (*exec.Cmd, *bufio.Scanner, io.Closer) {
	process := exec.CommandContext(w.t.Context(), os.Args[0])
	process.Env, process.Stderr = []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}, os.Stderr
	for name, value := range w.home.Env {
		process.Env = append(process.Env, name+"="+value)
	}
	in, _ := process.StdinPipe()
	out, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		w.t.Fatal(err)
	}
	return process, bufio.NewScanner(out), in
}

func TestAKilledSyncLosesNothingAndLeavesNoGap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session, slacksim.TinyPages)
	dice, kills := rand.New(rand.NewPCG(7, 7)), 10
	if long() {
		kills = 200
	}
	channels := []string{w.ops, w.channel("dev"), w.AddDM(w.me, w.ana)}
	for _, channel := range channels {
		w.threads(channel, 30, 25)
	}
	for killed := 0; killed < kills; {
		channel := channels[dice.IntN(len(channels))]
		for range 5 {
			w.Reply(channel, w.Post(channel, w.ana, "root"), w.ana, "reply")
		}
		had, calls, reached := w.status().Messages, 1+dice.IntN(30), make(chan struct{})
		announce := sync.OnceFunc(func() { close(reached) })
		w.ResetCalls()
		w.OnCall(func(slacksim.Call) {
			if w.Count() >= calls {
				announce()
			}
		})
		process, lines, _ := w.start("sync")
		var reported int
		var reader sync.WaitGroup
		reader.Go(func() {
			defer announce()
			for lines.Scan() {
				reported, _ = strconv.Atoi(lines.Text())
			}
		})
		<-reached
		time.Sleep(time.Duration(dice.IntN(3000)) * time.Microsecond) // into the write that follows the call
		_ = process.Process.Kill()
		reader.Wait()
		if _ = process.Wait(); !process.ProcessState.Exited() {
			killed++
		} else if !process.ProcessState.Success() {
			t.Fatal("a sync failed")
		}
		if has := w.status().Messages; has < had+reported {
			t.Fatalf("%d messages and %d reported as added, but %d are there", had, reported, has)
		}
		w.wantTrueCoverage(channel)
	}
	w.OnCall(nil)
	w.sync()
	w.wantEqual()
	if report, err := w.home.Default().Archive.Verify(t.Context()); err != nil || report.DamagedBytes > 0 || report.Reindexed {
		t.Errorf("verify: %+v, %v", report, err)
	}
}

func TestEightProcessesReadBesideASync(t *testing.T) {
	t.Parallel()
	w := newWorld(t, account.Session)
	w.fill(w.ops, 20, 1200)
	w.threads(w.ops, 10, 25)
	for range 8 {
		process, lines, input := w.start("read")
		lines.Scan()
		defer func() {
			_ = input.Close()
			if err := process.Wait(); err != nil {
				t.Errorf("a reader: %v", err)
			}
		}()
	}
	w.sync()
	w.wantEqual()
}
