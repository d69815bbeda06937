// Package cli is slackhand's command line: each command parses its arguments,
// calls one operation and prints the result.
package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/team"
	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

// The exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitLoginNeeded
)

// Process is all that a command knows of the world around it.
type Process struct {
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
}

// app is one run of the command line.
type app struct {
	Process
	teams  *team.Registry
	client *workspace.Client
	lines  *bufio.Reader

	workspace string // --workspace
	json      bool   // --json
	parsed    bool   // the arguments were accepted, so a failure is not one of usage
}

// usageError is a mistake in the command line that only the command itself can see.
type usageError struct{ error }

// errReported ends a command with exit code 1 once it has printed what is wrong.
var errReported = errors.New("failed")

// Run runs one command and returns its exit code.
func Run(ctx context.Context, args []string, process Process) int {
	a := &app{Process: process, lines: bufio.NewReader(process.In)}
	root := a.root()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if a.teams != nil {
		err = errors.Join(err, a.teams.Close())
	}
	if err == nil {
		return exitDone
	}
	if _, misused := errors.AsType[usageError](err); misused || !a.parsed {
		a.report(fault.New(fault.Invalid, "%s", strings.TrimSpace(err.Error())).Then("see `%s --help`", command.CommandPath()))
		return exitUsage
	}
	if !errors.Is(err, errReported) {
		a.report(err)
	}
	if fault.Is(err, fault.AuthFailed) {
		return exitLoginNeeded
	}
	return exitFailed
}

// open runs before every command.
func (a *app) open(command *cobra.Command, _ []string) error {
	if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
		return err
	}
	a.parsed = true
	paths, err := config.FindPaths(a.Getenv)
	a.teams = team.NewRegistry(paths, a.Getenv)
	a.client = workspace.Over(a.teams)
	if err = errors.Join(archive.CheckBuild(), err); err != nil {
		return err
	}
	return a.adoptFiles(command)
}

func (a *app) report(err error) {
	if a.json {
		_ = writeJSON(a.Err, map[string]any{"error": fault.From(err)})
		return
	}
	fmt.Fprint(a.Err, "slackhand: ", view.Failure(err))
}

// print writes the value under --json, and otherwise the text.
func (a *app) print(value any, text string) error {
	if a.json {
		return writeJSON(a.Out, value)
	}
	_, err := io.WriteString(a.Out, text)
	return err
}

// show returns a function that prints an operation's result with the given view.
func show[Result any](a *app, asText func(Result) string) func(Result, error) error {
	return func(result Result, err error) error {
		if err != nil {
			return err
		}
		if a.json {
			return writeJSON(a.Out, result)
		}
		return a.print(nil, asText(result))
	}
}

func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// onTerminal reports whether a person can see a question and answer it.
func (a *app) onTerminal() bool { return isTerminal(a.In) && isTerminal(a.Err) }

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// ask puts a question, and returns the line that answers it.
func (a *app) ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(a.Err, question+" ")
	answered := make(chan string, 1)
	go func() {
		line, _ := a.lines.ReadString('\n') // the end of the input is an empty answer
		answered <- strings.TrimSpace(line)
	}()
	select {
	case answer := <-answered:
		return answer, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// confirm asks for a yes. Away from a terminal the answer is no.
func (a *app) confirm(ctx context.Context, question string) bool {
	if !a.onTerminal() {
		return false
	}
	answer, _ := a.ask(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
