package hosted

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
)

// parallelCalls is how many calls are with Slack at once.
const parallelCalls = 4

// Service lists the hosted tools and calls those that only read.
type Service struct {
	teams    *team.Registry
	running  *semaphore.Weighted
	admitted atomic.Int64
}

// New calls nobody and opens nothing.
func New(teams *team.Registry) *Service {
	return &Service{teams: teams, running: semaphore.NewWeighted(parallelCalls)}
}

// Result is what a hosted tool said.
type Result struct {
	Workspace string
	Text      string
	Failed    bool
	CutBytes  int // how much of the text hosted.max_result_bytes left out
}

// Read calls a tool that is known to be read-only, and refuses any other.
func (s *Service) Read(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	catalogue, err := s.Cached()
	if err != nil {
		return Result{}, err
	}
	if !slices.ContainsFunc(catalogue.Tools, func(tool Tool) bool { return tool.Name == name && tool.ReadOnly }) {
		return Result{}, fault.New(fault.NotFound, "Slack offers no read-only tool %s", name).Then("list the tools again")
	}
	settings, err := s.teams.Config()
	if err != nil {
		return Result{}, err
	}
	client, err := s.client(catalogue.Workspace)
	if err != nil {
		return Result{}, err
	}

	defer s.admitted.Add(-1)
	if s.admitted.Add(1) > int64(parallelCalls+settings.Hosted.Queue) {
		return Result{}, fault.New(fault.RateLimited, "too many calls are waiting for Slack's hosted server").Then("try again when they have finished")
	}
	// The time in the queue counts, so that a call is bounded as a whole.
	ctx, cancel := context.WithTimeout(ctx, settings.Hosted.Timeout)
	defer cancel()
	if err := s.running.Acquire(ctx, 1); err != nil {
		return Result{}, fault.New(fault.Unavailable, "Slack's hosted server is busy with earlier calls: %w", err).Then("try again later")
	}
	defer s.running.Release(1)

	text, failed, err := client.HostedCall(ctx, name, arguments)
	text = archive.Scrub(text)
	kept := strings.ToValidUTF8(text[:min(len(text), settings.Hosted.MaxResultBytes)], "")
	return Result{Workspace: catalogue.Workspace, Text: kept, Failed: failed, CutBytes: len(text) - len(kept)}, err
}

func (s *Service) client(workspace string) (*slack.Client, error) {
	opened, err := s.teams.Team(workspace)
	if err != nil {
		return nil, err
	}
	if opened.Slack == nil {
		return nil, fault.New(fault.AuthFailed, "%s is not signed in", workspace).Then("run `slackhand login --oauth`")
	}
	return opened.Slack, nil
}
