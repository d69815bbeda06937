package hosted

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"slackhand/helper/fault"
	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/team"
	"slackhand/helper/message"
)

// parallelCalls is how many calls are with Slack at once.
const parallelCalls = 4

// Service lists the hosted tools, calls those that only read, and plans the calls of the others.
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
}

// Read calls a tool that is known to be read-only, and refuses any other.
func (s *Service) Read(ctx context.Context, name string, arguments map[string]any) (Result, error) {
	workspace, err := s.offering(name, true)
	if err != nil {
		return Result{}, err
	}
	settings, err := s.teams.Config()
	if err != nil {
		return Result{}, err
	}
	client, err := s.client(workspace)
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

	encoded, _ := json.Marshal(forSlack(arguments)) // it was JSON a moment ago
	text, failed, err := client.HostedCall(ctx, name, encoded)
	return Result{Workspace: workspace, Text: archive.Scrub(text), Failed: failed}, err
}

// Plan plans the call of a tool that is not known to be read-only.
func (s *Service) Plan(ctx context.Context, box *outbox.Box, name string, arguments map[string]any) (*outbox.Plan, error) {
	workspace, err := s.offering(name, false)
	if err != nil {
		return nil, err
	}
	request := outbox.Tool{Workspace: workspace, Name: name, Arguments: forSlack(arguments)}
	if channel, _ := arguments["channel_id"].(string); message.IsConversationID(channel) {
		request.Channel = channel
	}
	return box.Tool(ctx, request)
}

// offering checks a call against the catalogue of now, which may not be the one that the agent saw.
func (s *Service) offering(name string, readOnly bool) (workspace string, err error) {
	catalogue, err := s.Cached()
	if err == nil && !slices.ContainsFunc(catalogue.Tools, func(tool Tool) bool { return tool.Name == name && tool.ReadOnly == readOnly }) {
		err = fault.New(fault.NotFound, "Slack has changed or withdrawn the tool %s", name).Then("list the tools again")
	}
	return catalogue.Workspace, err
}

// forSlack leaves out the key that Gemini adds to every call.
func forSlack(given map[string]any) map[string]any {
	arguments := map[string]any{}
	maps.Copy(arguments, given)
	delete(arguments, "wait_for_previous")
	return arguments
}

func (s *Service) client(workspace string) (*slack.Client, error) {
	opened, err := s.teams.Team(workspace)
	if err != nil {
		return nil, err
	}
	return opened.Slack, opened.NeedLogin("Slack's hosted server")
}
