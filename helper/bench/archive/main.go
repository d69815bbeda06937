// Command archive measures import, search and reading on exports that it makes,
// and prints each figure beside a baseline from the same run.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"slackhand/helper/internal/export/exporttest"
)

func main() {
	sizes := flag.String("sizes", "100000,1000000", "how many messages each export has")
	seed := flag.Uint64("seed", 1, "seed of the exports")
	given := flag.String("export", "", "measure this ZIP instead")
	rare := flag.String("rare", exporttest.Rare, "a word that is rare in the export")
	step := flag.String("step", "", "run one step on an export and a folder; each is a process, so that its memory can be measured")
	flag.Parse()
	log.SetFlags(0)

	var err error
	switch {
	case *step != "":
		err = steps[*step](context.Background(), flag.Arg(0), flag.Arg(1))
	case *given != "":
		err = inScratch(func(dir string) error { return measure(*given, dir, *rare) })
	default:
		err = measureSizes(*sizes, *seed)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measureSizes(sizes string, seed uint64) error {
	for size := range strings.SplitSeq(sizes, ",") {
		messages, err := strconv.Atoi(size)
		if err != nil {
			return err
		}
		fmt.Printf("\n%s messages, seed %d\n", humanize.Comma(int64(messages)), seed)
		err = inScratch(func(dir string) error {
			zipped := filepath.Join(dir, "export.zip")
			if err := exporttest.Generate(zipped, messages, seed); err != nil {
				return err
			}
			return measure(zipped, dir, exporttest.Rare)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func inScratch(work func(dir string) error) error {
	dir, err := os.MkdirTemp("", "slackhand-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return work(dir)
}

func measure(zipped, dir, rare string) error {
	if err := measureImport(zipped, dir); err != nil {
		return err
	}
	return measureQueries(context.Background(), dir, rare)
}
