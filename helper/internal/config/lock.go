package config

import (
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock makes a file's folder, and waits until no other process is changing the file. Closing lets the next one in.
func Lock(path string) (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	lock := flock.New(path+".lock", flock.SetPermissions(FileMode))
	return lock, lock.Lock()
}
