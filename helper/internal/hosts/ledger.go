package hosts

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"

	"slackhand/helper/internal/jsonfile"
)

const ledgerVersion = 1

// ledger records what was installed, so that exactly that can be taken back.
// It holds no copy of the user's settings, which often contain keys.
type ledger struct {
	Version     int                 `json:"version"`
	Agents      map[string][]change `json:"agents"`
	Scaffolding scaffolding         `json:"scaffolding"`

	path  string
	saved []byte
}

func (m Machine) ledgerPath() string { return filepath.Join(m.Paths.Data, "installed.json") }

func (m Machine) readLedger() (*ledger, error) {
	l := &ledger{Version: ledgerVersion, Agents: map[string][]change{}, path: m.ledgerPath()}
	if found, err := jsonfile.Read(l.path, ledgerVersion, l); !found || err != nil {
		return l, err
	}
	l.saved, _ = json.Marshal(l) // it has just been decoded
	return l, nil
}

func (l *ledger) save() error {
	content, err := json.Marshal(l)
	if err != nil || bytes.Equal(content, l.saved) {
		return err
	}
	l.saved = content
	return jsonfile.Write(l.path, l)
}

// record notes a change, in place of an earlier one at the same place.
func (l *ledger) record(a agent, c change) {
	if i := slices.IndexFunc(l.Agents[a.name], c.samePlace); i >= 0 {
		l.Agents[a.name][i] = c
		return
	}
	l.Agents[a.name] = append(l.Agents[a.name], c)
}

func (l *ledger) forget(a agent, c change) {
	if l.Agents[a.name] = slices.DeleteFunc(l.Agents[a.name], c.samePlace); len(l.Agents[a.name]) == 0 {
		delete(l.Agents, a.name)
	}
}
