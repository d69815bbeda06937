// Command faces times every tool and command of a built slackhand, against
// simulated workspaces of several sizes whose every answer takes 100 ms.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tiktoken-go/tokenizer"

	"slackhand/helper/internal/mcptest"
	"slackhand/helper/internal/slacksim"
)

const latency = 100 * time.Millisecond

var (
	binary = flag.String("binary", "bin/slackhand", "the slackhand to time")
	sizes  = flag.String("sizes", "30000,300000", "messages in each workspace, which also has a tenth as many people and channels")
	seed   = flag.Uint64("seed", uint64(time.Now().Unix()), "makes the workspaces")
	runs   = flag.Int("runs", 5, "repeats of each step")
	only   = flag.String("only", "", "run only the steps whose names hold this")
)

func main() {
	flag.Parse()
	// Linux maps all of a file that the linker has just written, and counts that as
	// the process's memory. An installed slackhand is a copy, so a copy is measured.
	folder := must(os.MkdirTemp("", "slackhand-bench"))
	defer os.RemoveAll(folder)
	check(exec.Command("cp", *binary, folder).Run())
	*binary = filepath.Join(folder, filepath.Base(*binary))
	for size := range strings.SplitSeq(*sizes, ",") {
		measure(must(strconv.Atoi(size)))
	}
}

func measure(messages int) {
	w := newWorld(messages)
	defer w.close()
	fmt.Printf("\n%d messages, seed %d, %v a Slack call. Times are medians in ms.\n", messages, *seed, latency)
	w.sim.Inject(slacksim.Fault{Kind: slacksim.Hang})
	w.startUp()
	w.sim.ClearFaults()
	w.sim.Inject(slacksim.Fault{Kind: slacksim.Latency, Delay: latency})

	codec := must(tokenizer.Get(tokenizer.O200kBase))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "step\tfirst MCP\tits calls\tMCP\tits calls\tcommand\tserver MiB\ttokens\t")
	for _, s := range w.steps() {
		if !strings.Contains(s.name, *only) {
			continue
		}
		process := w.command("serve")
		client := must(mcptest.Start(process))
		var answer string
		viaMCP := func() func() {
			arguments, _ := s.request()
			return func() { answer = must(client.Call(s.tool, arguments)) }
		}
		first, firstCalls := w.median(1, viaMCP)
		warm, warmCalls := w.median(*runs, viaMCP)
		memory := residentMiB(process)
		check(client.Close())
		command, _ := w.median(*runs, func() func() {
			_, args := s.request()
			return func() { w.run(args...) }
		})
		fmt.Fprintf(table, "%s\t%.1f\t%d\t%.1f\t%d\t%.1f\t%.0f\t%d\t\n", s.name, first, firstCalls, warm, warmCalls, command, memory, must(codec.Count(answer)))
	}
	check(table.Flush())
}

// startUp runs while Slack hangs, with background sync on.
func (w *world) startUp() {
	w.run("config", "set", "archive.auto_sync", "true")
	defer w.run("config", "set", "archive.auto_sync", "false")
	var memory float64
	end := func() {}
	took, _ := w.median(21, func() func() {
		end()
		return func() {
			process := w.command("serve")
			client := must(mcptest.Start(process))
			must(client.Ask("tools/list", nil))
			end = func() { memory = max(memory, residentMiB(process)); check(client.Close()) }
		}
	})
	end()
	baseline, _ := w.median(21, func() func() { return func() { check(exec.Command("true").Run()) } })
	fmt.Printf("spawn to tools/list: %.1f ms, %.1f MiB (baseline, running `true`: %.1f ms)\n", took, memory, baseline)
}

// median times what prepare returns, and counts the Slack calls of the last run.
func (w *world) median(runs int, prepare func() func()) (milliseconds float64, calls int) {
	times := make([]time.Duration, runs)
	for i := range times {
		work := prepare()
		w.sim.ResetCalls()
		start := time.Now()
		work()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2].Seconds() * 1000, w.sim.Count()
}

func residentMiB(process *exec.Cmd) float64 {
	kibibytes := must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(process.Process.Pid)).Output())
	return must(strconv.ParseFloat(strings.TrimSpace(string(kibibytes)), 64)) / 1024
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
