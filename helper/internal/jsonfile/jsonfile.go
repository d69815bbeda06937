// Package jsonfile keeps a JSON object with a "version" in a private file that several processes share.
package jsonfile

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// ErrDamaged is in the error of a file that cannot be decoded. A cache may take that for no file.
var ErrDamaged = errors.New("damaged")

// Read reports whether the file exists. It refuses one whose version is above the given one.
func Read(path string, version int, into any) (bool, error) {
	content, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case gjson.GetBytes(content, "version").Int() > int64(version):
		return true, fault.New(fault.Invalid, "%s was written by a newer slackhand", path).Then("update slackhand")
	case json.Unmarshal(content, into) != nil: // its error could quote a secret
		return true, fault.New(fault.Invalid, "%s is %w", path, ErrDamaged).Then("delete it")
	}
	return true, nil
}

// Write replaces the file at once, so that a reader needs no lock, and makes its folder.
func Write(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, config.DirMode); err != nil {
		return err
	}
	// Not renameio.WriteFile, which keeps the mode of a file that others can read.
	pending, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(config.FileMode), renameio.WithTempDir(folder))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(content); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// Update reads the file, if it exists, and writes what change makes of it, while no other Update can.
func Update[T any](path string, version int, change func(*T)) (value T, err error) {
	lock, err := config.Lock(path)
	if err != nil {
		return value, err
	}
	defer lock.Close()
	if _, err := Read(path, version, &value); err != nil {
		return value, err
	}
	change(&value)
	return value, Write(path, value)
}
