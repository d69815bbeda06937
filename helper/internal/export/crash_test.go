package export

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/export/exporttest"
	"slackhand/helper/message"
)

const roleVariable = "ARCHIVE_TEST_ROLE"

// TestMain lets the tests start this binary as another process on an archive.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	opened, err := archive.Open(os.Args[1])
	if err == nil {
		fmt.Println("started")
		err = roles[role](context.Background(), opened, os.Args[2])
	}
	if err != nil {
		fmt.Println("failed:", err)
		os.Exit(1)
	}
}

var roles = map[string]func(ctx context.Context, in *archive.Archive, argument string) error{
	"put": putForever,
	"import": func(ctx context.Context, in *archive.Archive, path string) error {
		source, err := Open(path)
		if err == nil {
			_, err = Import(ctx, source, in, Options{Now: now})
		}
		return err
	},
	"purge": func(ctx context.Context, in *archive.Archive, channel string) error {
		_, err := in.Purge(ctx, []string{channel}, message.At(now))
		return err
	},
	// fill runs out of room, as on a full disk, once a file reaches a size.
	"fill": func(ctx context.Context, in *archive.Archive, size string) error {
		limit, _ := strconv.ParseUint(size, 10, 64)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			return err
		}
		return putForever(ctx, in, "CFULL")
	},
	"read": readUntilTold,
}

const batchSize = 10

func batchOf(channel string, number int) (records []message.Record) {
	for i := range batchSize {
		noise := strconv.FormatUint(rand.New(rand.NewPCG(uint64(number), uint64(i))).Uint64(), 36)
		record, _ := message.ParseRecord(channel, row(number*batchSize+i, "needle "+noise))
		records = append(records, record)
	}
	return records
}

// putForever prints a line for each batch that is reported as stored.
func putForever(ctx context.Context, in *archive.Archive, channel string) error {
	for number := 0; ; number++ {
		if _, err := in.Put(ctx, batchOf(channel, number), now); err != nil {
			return err
		}
		fmt.Println("stored")
	}
}

// readUntilTold fails unless it sees whole batches, and never fewer than before.
func readUntilTold(ctx context.Context, in *archive.Archive, channel string) error {
	told := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(told)
	}()
	query, _ := archive.ParseQuery("needle", now)
	for seen := 0; ; {
		hits, err := in.Search(ctx, archive.Search{Query: query, Channels: []string{channel}, Limit: 1000})
		if err != nil {
			return err
		}
		listed, err := in.List(ctx, archive.Filter{Channels: []string{channel}})
		if err != nil {
			return err
		}
		if found := len(hits.Records); found < seen || len(listed) < found || found%batchSize != 0 {
			return fmt.Errorf("saw %d, then found %d, then listed %d", seen, found, len(listed))
		}
		seen = len(listed)
		select {
		case <-told:
			return nil
		case <-time.After(time.Millisecond):
		}
	}
}

type process struct {
	*exec.Cmd
	in  io.Closer
	out *bufio.Reader
}

func start(t *testing.T, role, dir, argument string) process {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Args[0], dir, argument)
	command.Env = []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}
	in, err := command.StdinPipe()
	check(t, err)
	out, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	started := process{command, in, bufio.NewReader(out)}
	line, _ := started.out.ReadString('\n')
	equal(t, "first line", line, "started\n")
	return started
}

// wait returns how many batches the process reported, and whatever else it printed.
func (p process) wait() (stored int, rest string) {
	output, _ := io.ReadAll(p.out)
	_ = p.Wait()
	return strings.Count(string(output), "stored\n"), strings.ReplaceAll(string(output), "stored\n", "")
}

// verified opens the archive anew, and returns its counts once it has passed Verify.
func verified(t *testing.T, dir string) map[string]int {
	t.Helper()
	opened, err := archive.Open(dir)
	check(t, err)
	defer opened.Close()
	checked, err := opened.Verify(t.Context())
	check(t, err)
	equal(t, "verify", checked, archive.Checked{Messages: checked.Messages})
	counts, err := opened.Counts(t.Context())
	check(t, err)
	return counts
}

func TestKillAtRandomMoments(t *testing.T) {
	rounds, size := 3, 200
	if os.Getenv("SLACKHAND_LONG") != "" {
		rounds, size = 70, 2000
	}
	zipped := filepath.Join(t.TempDir(), "export.zip")
	check(t, exporttest.Generate(zipped, size, 1))
	random, doomed := rand.New(rand.NewPCG(1, 2)), exporttest.ChannelID(0)
	// A first run that is not killed shows how long each job takes here.
	took := map[string]time.Duration{"put": 100 * time.Millisecond}
	run := func(role, dir, argument string, kill bool) int {
		p, began := start(t, role, dir, argument), time.Now()
		if kill {
			time.Sleep(time.Duration(random.Int64N(int64(took[role]))))
			_ = p.Process.Kill() // it may have finished
		}
		stored, rest := p.wait()
		if equal(t, role, rest, ""); took[role] == 0 {
			took[role] = time.Since(began)
		}
		return stored
	}
	reference := t.TempDir()
	run("import", reference, zipped, false)
	imported := verified(t, reference)
	run("purge", reference, doomed, false)

	for range rounds {
		dir := t.TempDir()
		run("import", dir, zipped, true)
		verified(t, dir)
		run("import", dir, zipped, false)
		equal(t, "after importing again", verified(t, dir), imported)

		stored := run("put", dir, "CLIVE", true)
		before := verified(t, dir)
		if before["CLIVE"] < stored*batchSize {
			t.Errorf("%d batches were reported as stored, and %d messages are there", stored, before["CLIVE"])
		}

		run("purge", dir, doomed, true)
		after := verified(t, dir)
		if after[doomed] == 0 {
			delete(before, doomed)
		}
		equal(t, "all or nothing purged", after, before)
	}
}

func TestFullDisk(t *testing.T) {
	for _, size := range []int{20, 5000, 200_000, 700_000} {
		dir := t.TempDir()
		stored, failure := start(t, "fill", dir, strconv.Itoa(size)).wait()
		if !strings.Contains(failure, "free some disk space") {
			t.Errorf("at %d bytes: %s", size, failure)
		}
		if count := verified(t, dir)["CFULL"]; count < stored*batchSize {
			t.Errorf("at %d bytes: %d batches were reported as stored, and %d messages are there", size, stored, count)
		}
	}
}

func TestEightReadersBesideAWriterThatPurgesAndReindexes(t *testing.T) {
	writer, dir := newArchive(t)
	var readers []process
	for range 8 {
		readers = append(readers, start(t, "read", dir, "C1"))
	}
	const batches = 12
	for number := range batches {
		other := fmt.Sprint("COTHER", number)
		_, err := writer.Put(t.Context(), append(batchOf("C1", number), batchOf(other, number)...), now)
		check(t, err)
		switch number % 3 {
		case 1:
			_, err = writer.Purge(t.Context(), []string{other}, message.At(now))
		case 2:
			_, err = writer.Reindex(t.Context())
		}
		check(t, err)
	}
	for _, reader := range readers {
		check(t, reader.in.Close())
	}
	for _, reader := range readers {
		_, failure := reader.wait()
		equal(t, "reader", failure, "")
		equal(t, "exit code", reader.ProcessState.ExitCode(), 0)
	}
	equal(t, "messages", verified(t, dir)["C1"], batches*batchSize)
}
