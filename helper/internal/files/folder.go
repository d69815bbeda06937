package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/config"
	"slackhand/helper/internal/jsonfile"
)

// folder holds one file's bytes under its own name, and beside them dot files
// with its description and the parts of its text.
type folder struct {
	path      string
	temporary bool
}

const (
	infoName      = ".info.json"
	formatVersion = 1
	// indexedBytes is as much of a text as the archive indexes.
	indexedBytes = 1 << 20
)

type versioned struct {
	Version int `json:"version"`
	Value   any `json:"value"`
}

// load reports whether the value was there. A damaged one was not, and so is fetched again.
func (f folder) load(name string, into any) (bool, error) {
	found, err := jsonfile.Read(filepath.Join(f.path, name), formatVersion, &versioned{Value: into})
	if errors.Is(err, jsonfile.ErrDamaged) {
		return false, nil
	}
	return found && err == nil, err
}

func (f folder) save(name string, value any) error {
	return jsonfile.Write(filepath.Join(f.path, name), versioned{formatVersion, value})
}

// openFolder chooses between the archive and a temporary folder.
func (r *reading) openFolder(ctx context.Context) error {
	if !r.Live {
		return nil
	}
	anchored, err := r.anchored(ctx)
	if err != nil {
		return err
	}
	if !anchored {
		r.folder.temporary = true
		r.folder.path, err = os.MkdirTemp("", "slackhand-file-")
		return err
	}
	if r.stale {
		if err := os.RemoveAll(r.folder.path); err != nil {
			return err
		}
	}
	return os.MkdirAll(r.folder.path, config.DirMode)
}

// safeName keeps what a person would recognise of a name, and nothing that a path or a shell acts on.
func safeName(name string) string {
	const longest = 120
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name)
	if extension := filepath.Ext(name); len(name) > longest {
		extension = extension[:min(len(extension), 10)]
		name = strings.ToValidUTF8(name[:longest-len(extension)]+extension, "")
	}
	return cmp.Or(strings.TrimLeft(name, ".-_"), "file")
}

func partName(from string) string { return fmt.Sprintf(".part-%.8x.json", sha256.Sum256([]byte(from))) }

// showPart shows the saved part, or makes and saves it. People edit canvases
// and lists without a trace in Info, so those are made anew whenever Slack answers.
func (r *reading) showPart(ctx context.Context, produce func(context.Context) (Part, error)) error {
	if r.Kind == PDF || !r.Live {
		if found, err := r.folder.load(partName(r.From), &r.Part); found || err != nil {
			return err
		}
	}
	part, err := produce(ctx)
	if err != nil {
		return err
	}
	part.Text = r.withoutSecrets(part.Text)
	r.Part = part
	if r.folder.temporary {
		return nil
	}
	if r.From == "" && r.Kind == List {
		if err := r.folder.dropParts(); err != nil {
			return err
		}
	}
	// Indexing comes first, since nothing is done again once the part is saved.
	if err := r.index(ctx); err != nil {
		return err
	}
	return errors.Join(r.folder.save(partName(r.From), part), r.folder.save(infoName, r.Info))
}

func (f folder) dropParts() error {
	entries, err := os.ReadDir(f.path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".part-") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.path, entry.Name())))
		}
	}
	return err
}

// withoutSecrets also finds those that the download could not mask, as they were packed or in UTF-16.
func (r *reading) withoutSecrets(text string) string {
	return archive.Scrub(r.team.Account.Credentials.Redact(text))
}

// index makes the text searchable from its start to the present part.
func (r *reading) index(ctx context.Context) error {
	if !r.team.Config.Archive.Enabled {
		return nil
	}
	var text strings.Builder
	for from := ""; from != r.From; {
		var part Part
		if found, err := r.folder.load(partName(from), &part); !found || part.Next == "" || text.Len() > indexedBytes {
			return err
		}
		text.WriteString(part.Text + "\n")
		from = part.Next
	}
	return r.team.Archive.PutFileText(ctx, r.ID, text.String()+r.Text)
}
