package hosts

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"slackhand/helper/internal/config"
)

type linkEditor struct{}

func (linkEditor) get(c change) (any, error) {
	if target, err := os.Readlink(c.Path); err == nil {
		return target, nil
	}
	if exists(c.Path) {
		return "", nil
	}
	return nil, nil
}

func (linkEditor) put(c change, made *scaffolding) error {
	if err := made.folder(filepath.Dir(c.Path)); err != nil {
		return err
	}
	return renameio.Symlink(c.Value.(string), c.Path)
}

func (linkEditor) remove(c change) error { return os.Remove(c.Path) }

type fileEditor struct{}

func (fileEditor) get(c change) (any, error) {
	if !exists(c.Path) {
		return nil, nil
	}
	return readText(c.Path)
}

func (fileEditor) put(c change, made *scaffolding) error {
	if err := made.folder(filepath.Dir(c.Path)); err != nil {
		return err
	}
	return writeText(c.Path, c.Value.(string))
}

func (fileEditor) remove(c change) error { return os.Remove(c.Path) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// resolve follows links as far as they lead to something.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// readText takes a missing file for an empty one.
func readText(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && !exists(path) {
		return "", nil
	}
	return string(content), err
}

// writeText replaces a file at once. It keeps the file's mode, and writes
// through a link, as settings often live in a repository of dotfiles.
func writeText(path, text string) error {
	path = resolve(path)
	return renameio.WriteFile(path, []byte(text), config.FileMode, renameio.WithTempDir(filepath.Dir(path)))
}
