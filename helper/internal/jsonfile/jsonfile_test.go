package jsonfile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"slackhand/helper/internal/config"
)

type counter struct {
	Version int `json:"version"`
	Count   int `json:"count"`
}

func add(c *counter) { c.Version, c.Count = 1, c.Count+1 }

func TestNoUpdateIsLostAndTheFileIsPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "counter.json")
	var stored counter
	if found, err := Read(path, 1, &stored); found || err != nil {
		t.Fatalf("a missing file: %v, %v", found, err)
	}
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if _, err := Update(path, 1, add); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if _, err := Read(path, 1, &stored); err != nil || stored.Count != 20 {
		t.Errorf("stored %+v, %v", stored, err)
	}
	if err := errors.Join(os.Chmod(path, 0o644), Write(path, stored)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]os.FileMode{path: config.FileMode, filepath.Dir(path): config.DirMode} {
		if info, err := os.Stat(name); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
}

func TestANewerOrDamagedFileIsRefusedUntouched(t *testing.T) {
	for content, want := range map[string]string{`{"version":2,"count":"other"}`: "newer", `{"version":1,"count":`: "damaged", "": "damaged"} {
		path := filepath.Join(t.TempDir(), "counter.json")
		if err := os.WriteFile(path, []byte(content), config.FileMode); err != nil {
			t.Fatal(err)
		}
		_, err := Update(path, 1, add)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrDamaged) != (want == "damaged") {
			t.Errorf("%q: %v", content, err)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%q became %q", content, after)
		}
	}
}
