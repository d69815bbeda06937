package hosts

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// Options say what Install and Uninstall are to do.
type Options struct {
	Agents    []string // empty means all that are found
	DryRun    bool
	Tools     []string // all of the server's tools
	ReadTools []string // those that Claude Code is to run without asking
}

// Report is what was done, or in a dry run what would be.
type Report struct {
	Agents []Outcome `json:"agents"`
	DryRun bool      `json:"dry_run"`
}

// Outcome is one agent's part of a Report.
type Outcome struct {
	Agent    string       `json:"agent"`
	Title    string       `json:"title"`
	Steps    []Step       `json:"steps"`
	Approval string       `json:"approval,omitempty"` // how its user approves a write
	Failure  *fault.Error `json:"failure,omitempty"`
}

// Step is one change to an agent's files.
type Step struct {
	Action Action `json:"action"`
	Part   Part   `json:"part"`
	Place  string `json:"place"`
}

// Action is what a Step did.
type Action string

// The actions. Keep is for a place that holds something of the user's own.
const (
	Add    Action = "add"
	Update Action = "update"
	Remove Action = "remove"
	Keep   Action = "keep"
)

// Install generates the adapters and puts them into each agent. An agent that
// cannot take them gets a Failure, and does not hold up the others.
func (m Machine) Install(options Options) (report Report, err error) {
	err = m.withLedger(options.DryRun, func(l *ledger) error {
		chosen, err := choose(options.Agents, m.has)
		if err == nil && !options.DryRun {
			err = m.generate()
		}
		if err != nil {
			return err
		}
		report = each(chosen, l, options, func(j *job) error { return j.install(m) })
		return nil
	})
	return report, err
}

// Uninstall takes back what Install did, except what the user has since made their own.
func (m Machine) Uninstall(options Options) (report Report, err error) {
	err = m.withLedger(options.DryRun, func(l *ledger) error {
		chosen, err := choose(options.Agents, func(a agent) bool { return len(l.Agents[a.name]) > 0 })
		if err != nil {
			return err
		}
		report = each(chosen, l, options, func(j *job) error { return j.undo(l.Agents[j.agent.name]) })
		if len(l.Agents) > 0 || options.DryRun {
			return nil
		}
		return os.RemoveAll(m.adapters())
	})
	return report, err
}

// withLedger runs work on the ledger, alone, and then tidies and saves it.
func (m Machine) withLedger(dryRun bool, work func(*ledger) error) error {
	if !dryRun {
		lock, err := config.Lock(m.ledgerPath())
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	l, err := m.readLedger()
	if err != nil {
		return err
	}
	if err = work(l); dryRun {
		return err
	}
	l.Scaffolding.prune()
	return errors.Join(err, l.save())
}

// job is the work on one agent.
type job struct {
	Options
	Outcome
	agent  agent
	ledger *ledger
}

func each(chosen []agent, l *ledger, options Options, work func(*job) error) Report {
	report := Report{Agents: []Outcome{}, DryRun: options.DryRun}
	for _, a := range chosen {
		j := job{options, Outcome{Agent: a.name, Title: a.title, Steps: []Step{}}, a, l}
		if err := work(&j); err != nil {
			j.Failure = fault.From(err)
		}
		report.Agents = append(report.Agents, j.Outcome)
	}
	return report
}

func (j *job) install(m Machine) error {
	recorded := j.ledger.Agents[j.agent.name]
	wanted, err := j.agent.setup(m, j.agent.folder(m), j.Options)
	if err != nil {
		return err
	}
	// Look at everything first, so that an agent gets all of it or nothing.
	for _, want := range wanted.changes {
		if _, found, err := inspect(want, recorded); err != nil {
			return err
		} else if found == foreign && want.essential() {
			return taken(want)
		}
	}
	// What --allow-reads once added stays, whether or not it is given again.
	unwanted := slices.DeleteFunc(slices.Clone(recorded), func(old change) bool {
		return old.Part == Permissions || slices.ContainsFunc(wanted.changes, old.samePlace)
	})
	for _, want := range wanted.changes {
		if err := j.apply(want); err != nil {
			return err
		}
	}
	j.Approval = wanted.approval
	return j.undo(unwanted)
}

func (j *job) apply(want change) error {
	merged, found, err := inspect(want, j.ledger.Agents[j.agent.name])
	if err != nil {
		return err
	}
	switch found {
	case foreign:
		j.step(Keep, want)
		return nil
	case absent:
		j.step(Add, want)
		// Recorded first, so that a crash leaves nothing that uninstall does not know of.
		j.ledger.record(j.agent, want)
	case outdated:
		j.step(Update, want)
	}
	if found != current && !j.DryRun {
		if err := j.ledger.save(); err != nil {
			return err
		}
		if err := editors[want.Kind].put(merged, &j.ledger.Scaffolding); err != nil {
			return err
		}
	}
	// A permission that was there already may be the user's. A link to the
	// adapters, or an entry that starts this very binary, cannot be.
	if want.Kind != ruleKind && want.Kind != itemKind {
		j.ledger.record(j.agent, want)
	}
	return nil
}

// undo takes changes back. The registration goes first, and a failure stops the
// rest, so that a server is never left without the dialog that it relies on.
func (j *job) undo(changes []change) error {
	first := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.Part != Registration })
	rest := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.Part == Registration })
	dialogNeeded := false
	for _, old := range slices.Concat(first, rest) {
		have, err := editors[old.Kind].get(old)
		switch {
		case have == nil:
		case !old.owns(have), old.Part == Dialog && dialogNeeded:
			j.step(Keep, old)
			dialogNeeded = dialogNeeded || strings.Contains(fmt.Sprint(have), "--approval")
		default:
			j.step(Remove, old)
			if !j.DryRun {
				err = editors[old.Kind].remove(old)
			}
		}
		if err != nil {
			return err
		}
		j.ledger.forget(j.agent, old)
	}
	return nil
}

func (j *job) step(action Action, c change) {
	j.Steps = append(j.Steps, Step{action, c.Part, c.String()})
}
