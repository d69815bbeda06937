package files_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
	"slackhand/helper/workspace"
)

// compiled is the PDF engine's cache. It outlives the run, as Go's build cache
// does, because compiling takes half a minute under the race detector.
var compiled = filepath.Join(value(os.UserCacheDir()), "slackhand-tools", "pdfium")

// office is a workspace in which Ana shares files in #ops, and Max reads them.
type office struct {
	*workspace.Client
	t              *testing.T
	sim            *slacksim.Workspace
	home           *teamtest.Home
	me, ana, ops   string
	temporaryFiles string
}

func newOffice(t *testing.T, switches ...slacksim.Switch) *office {
	return officeWith(t, account.Session, slacksim.Options{Switches: switches})
}

func officeWith(t *testing.T, kind account.Kind, options slacksim.Options) *office {
	o := &office{t: t, sim: slacksim.StartWith(t, options), temporaryFiles: t.TempDir()}
	o.me, o.ana = o.sim.AddPerson("max"), o.sim.AddPerson("ana")
	o.ops = o.sim.AddChannel("ops", o.me, o.ana)
	o.home = teamtest.SignedIn(t, o.sim, o.me, kind)
	o.Client = workspace.Over(o.home.Registry)
	equal(t, os.MkdirAll(o.home.Paths.Cache, 0o700), nil)
	equal(t, os.MkdirAll(compiled, 0o700), nil)
	equal(t, os.Symlink(compiled, filepath.Join(o.home.Paths.Cache, "pdfium")), nil)
	t.Setenv("TMPDIR", o.temporaryFiles)
	return o
}

func underEachLogin(t *testing.T, test func(*testing.T, *office)) {
	refusing := []slacksim.Switch{slacksim.RefuseSessionCanvases, slacksim.RefuseSessionLists, slacksim.ShortPages}
	t.Run("session", func(t *testing.T) { test(t, newOffice(t)) })
	t.Run("refused session", func(t *testing.T) { test(t, newOffice(t, refusing...)) })
	t.Run("enterprise", func(t *testing.T) { test(t, officeWith(t, account.Session, slacksim.Options{Enterprise: true})) })
	t.Run("oauth", func(t *testing.T) { test(t, officeWith(t, account.User, slacksim.Options{})) })
}

func (o *office) share(name string, content []byte) string {
	id, _ := o.sim.Share(o.ops, o.ana, "see this", slacksim.File{Name: name, Content: content})
	return id
}

func (o *office) ask(request workspace.FileRequest) *workspace.File {
	o.t.Helper()
	file, err := o.ReadFile(o.t.Context(), request)
	if err != nil {
		o.t.Fatal(err)
	}
	return file
}

func (o *office) read(file string) *workspace.File {
	o.t.Helper()
	return o.ask(workspace.FileRequest{File: file})
}

// pages follows the cursors to the end.
func (o *office) pages(file string, maxBytes int) (pages []*workspace.File) {
	o.t.Helper()
	for cursor := ""; cursor != "" || pages == nil; cursor = pages[len(pages)-1].NextCursor {
		pages = append(pages, o.ask(workspace.FileRequest{File: file, Cursor: cursor, MaxBytes: maxBytes}))
	}
	return pages
}

func joined(pages []*workspace.File) string {
	var text strings.Builder
	for _, page := range pages {
		text.WriteString(page.Text)
	}
	return text.String()
}

func (o *office) refused(file string, code fault.Code, words string) {
	o.t.Helper()
	if _, err := o.ReadFile(o.t.Context(), workspace.FileRequest{File: file}); !fault.Is(err, code) || !strings.Contains(err.Error(), words) {
		o.t.Errorf("%s gave %v, want %s with %q", file, err, code, words)
	}
}

// found counts the messages that the archive finds.
func (o *office) found(query string) int {
	return len(value(o.Search(o.t.Context(), workspace.SearchRequest{Query: query, Offline: true})).Messages)
}

// kept lists what is left of a file on disk, in the archive and among the temporary files.
func (o *office) kept(id string) (names []string) {
	for _, dir := range []string{o.home.Default().Archive.FileDir(id), o.temporaryFiles} {
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				names = append(names, entry.Name())
			}
			return nil
		})
	}
	return names
}

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}
