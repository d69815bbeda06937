package hosts

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"slackhand/helper/internal/config"
)

// scaffolding is what had to be created to hold the changes, oldest first.
// Each piece is removed once it is empty again, and only then.
type scaffolding []support

type support struct {
	Kind supportKind `json:"kind"`
	Path string      `json:"path"`
	Keys []string    `json:"keys,omitempty"`
}

type supportKind string

const (
	folderSupport    supportKind = "folder"
	fileSupport      supportKind = "file"
	documentSupport  supportKind = "document"  // the outer braces of a JSON file
	containerSupport supportKind = "container" // an object or array inside it
)

func (s *scaffolding) note(piece support) {
	if !slices.ContainsFunc(*s, func(other support) bool { return reflect.DeepEqual(piece, other) }) {
		*s = append(*s, piece)
	}
}

// folder creates a folder and its parents.
func (s *scaffolding) folder(path string) error {
	if exists(path) {
		return nil
	}
	if err := s.folder(filepath.Dir(path)); err != nil {
		return err
	}
	s.note(support{Kind: folderSupport, Path: path})
	return os.Mkdir(path, config.DirMode)
}

// file returns the text of a file that is about to be written.
func (s *scaffolding) file(path string) (string, error) {
	if exists(path) {
		return readText(path)
	}
	err := s.folder(filepath.Dir(path))
	s.note(support{Kind: fileSupport, Path: path})
	return "", err
}

// prune removes the pieces that are empty. One that resists stays on the list.
func (s *scaffolding) prune() {
	for i, piece := range slices.Backward(*s) {
		if !exists(piece.Path) || piece.removeIfEmpty() == nil {
			*s = slices.Delete(*s, i, i+1)
		}
	}
}

var errInUse = errors.New("in use")

func (p support) removeIfEmpty() error {
	if p.Kind == folderSupport {
		return os.Remove(p.Path)
	}
	text, err := readText(p.Path)
	switch {
	case err != nil:
		return err
	case p.Kind == fileSupport && text == "":
		return os.Remove(p.Path)
	case p.Kind == documentSupport && strings.TrimSpace(text) == strings.TrimSpace(emptyDocument):
		return writeText(p.Path, strings.TrimSuffix(text, emptyDocument))
	case p.Kind == containerSupport:
		if list, err := readList(p.Path, p.Keys...); list == nil {
			return err
		} else if len(list.Entries) == 0 {
			return jsonEditor{}.remove(change{Kind: memberKind, Path: p.Path, Keys: p.Keys})
		}
	}
	return errInUse
}
