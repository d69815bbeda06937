package main

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/export"
)

var steps = map[string]func(ctx context.Context, zipped, dir string) error{
	"decode": decodeExport,
	"import": importExport,
	"plain":  buildPlain,
}

func measureImport(zipped, dir string) error {
	fmt.Printf("%-36s %8s %8s %9s %8s\n", "", "CPU s", "wall s", "peak MiB", "disk MB")
	for _, run := range []struct{ step, title, folder string }{
		{"import", "import", archiveName},
		{"import", "the same import again", archiveName},
		{"decode", "baseline: unzip and decode", ""},
		{"plain", "baseline: load into plain FTS5", plainName},
	} {
		self, err := os.Executable()
		if err != nil {
			return err
		}
		command := exec.Command(self, "-step", run.step, zipped, dir)
		command.Stderr = os.Stderr
		start := time.Now()
		if err := command.Run(); err != nil {
			return err
		}
		state := command.ProcessState
		peak := state.SysUsage().(*syscall.Rusage).Maxrss
		if runtime.GOOS != "darwin" { // which counts bytes
			peak <<= 10
		}
		disk := "-"
		if run.folder != "" {
			disk = fmt.Sprint(folderSize(filepath.Join(dir, run.folder)) / 1e6)
		}
		fmt.Printf("%-36s %8.1f %8.1f %9d %8s\n", run.title, (state.UserTime() + state.SystemTime()).Seconds(), time.Since(start).Seconds(), peak>>20, disk)
	}
	return nil
}

func folderSize(dir string) (size int64) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}

const archiveName = "archive"

func importExport(ctx context.Context, zipped, dir string) error {
	source, err := export.Open(zipped)
	if err != nil {
		return err
	}
	defer source.Close()
	into, err := archive.Open(filepath.Join(dir, archiveName))
	if err != nil {
		return err
	}
	_, err = export.Import(ctx, source, into, export.Options{Now: time.Now()})
	return errors.Join(err, into.Close())
}

// decodeExport is the least that an importer does with the standard library.
func decodeExport(_ context.Context, zipped, _ string) error {
	reader, err := zip.OpenReader(zipped)
	if err != nil {
		return err
	}
	defer reader.Close()
	for _, file := range reader.File {
		if !strings.HasSuffix(file.Name, ".json") {
			continue
		}
		content, err := file.Open()
		if err != nil {
			return err
		}
		var items []map[string]any
		if err := errors.Join(json.NewDecoder(content).Decode(&items), content.Close()); err != nil {
			return err
		}
	}
	return nil
}
