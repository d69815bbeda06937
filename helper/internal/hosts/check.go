package hosts

import (
	"fmt"
	"slices"

	"slackhand/helper/fault"
)

// Finding is the result of one check. It passed if Fix is empty.
type Finding struct {
	Name   string `json:"name"` // such as "opencode dialog"
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Check looks at the adapters, and at the links, registration and approval
// dialog of each agent that is found. It changes nothing.
func (m Machine) Check() ([]Finding, error) {
	l, err := m.readLedger()
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, a := range agents {
		if m.has(a) {
			findings = append(findings, m.checkAgent(a, l.Agents[a.name])...)
		}
	}
	if len(l.Agents) == 0 {
		return findings, nil
	}
	adapters := Finding{Name: "adapters", Detail: m.adapters()}
	stale, err := m.staleAdapters()
	if len(stale) > 0 {
		adapters.Detail += " is missing, or from another slackhand"
		adapters.Fix = "run `slackhand install`"
	}
	return append(findings, adapters), err
}

func (m Machine) checkAgent(a agent, recorded []change) []Finding {
	install := fmt.Sprintf("run `slackhand install --agent %s`", a.name)
	failed := func(part Part, err error) Finding {
		failure := fault.From(err)
		if failure.Next == "" {
			failure = failure.Then("%s", install)
		}
		return Finding{a.title + " " + string(part), failure.Message, failure.Next}
	}
	wanted, err := a.setup(m, a.folder(m), Options{})
	if err != nil {
		return []Finding{failed(Registration, err)}
	}
	parts := []Part{Links, Registration, Dialog}
	findings := []Finding{
		{Name: a.title + " links", Detail: "in " + a.folder(m)},
		{Name: a.title + " registration", Detail: "the server " + serverName + " runs " + m.Binary},
		{Name: a.title + " dialog", Detail: "writes are approved " + wanted.approval},
	}
	// Backwards, so that each part reports the first of its faults.
	for _, want := range slices.Backward(wanted.changes) {
		if err := verify(want, recorded); err != nil {
			findings[slices.Index(parts, want.Part)] = failed(want.Part, err)
		}
	}
	if findings[1].Fix != "" && findings[2].Fix == "" {
		return findings[:2] // without the server, nothing is approved anywhere
	}
	return findings
}

func verify(want change, recorded []change) error {
	_, found, err := inspect(want, recorded)
	switch {
	case err != nil:
		return err
	case found == absent:
		return fmt.Errorf("%s is missing", want)
	case found == outdated:
		return fmt.Errorf("%s is out of date or overruled", want)
	case found == foreign:
		return taken(want)
	}
	return nil
}
