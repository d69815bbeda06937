package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
)

// PDFium runs as WebAssembly, where no PDF can reach a file, the network, more
// than this memory or more than this time.
const (
	pdfMemoryBytes = 192 << 20
	pagesPerPart   = 50
	maxPartBytes   = 4 << 20
)

var pdfTime = 10 * time.Second

func (r *reading) pdf(ctx context.Context) (Part, error) {
	first, err := strconv.Atoi(cmp.Or(r.From, "1"))
	if err != nil || first < 1 {
		return Part{}, fault.New(fault.Invalid, "%s has no page %q", r.Name, r.From).Then("start again without the cursor")
	}
	ctx, done, err := r.takeTurn(ctx)
	if err != nil {
		return Part{}, err
	}
	defer done()
	content, err := os.ReadFile(r.Path)
	if err != nil {
		return Part{}, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx)) // a compilation that is cut short would begin anew each time
	defer stop()
	engine, release, err := startPDFium(running, filepath.Join(r.team.Paths.Cache, "pdfium"))
	if err != nil {
		return Part{}, fault.New(fault.Unavailable, "the PDF reader did not start: %w", err).Then("repeat with save to get the path of the file itself")
	}
	defer release()
	defer context.AfterFunc(ctx, stop)()
	defer time.AfterFunc(pdfTime, stop).Stop()

	part, err := readPages(engine, content, first)
	cause := fmt.Sprintf("it is damaged, or needs more than %d MiB of memory", pdfMemoryBytes>>20)
	switch {
	case err == nil:
		return part, nil
	case ctx.Err() != nil:
		return Part{}, r.outOfTime()
	case running.Err() != nil:
		cause = fmt.Sprintf("it takes more than %v to read", pdfTime)
	case errors.Is(err, pdferrors.ErrPassword), errors.Is(err, pdferrors.ErrSecurity):
		cause = "it needs a password"
	}
	if first == 1 && part.Next == "" {
		return Part{}, r.cannotShow("%s", cause)
	}
	part.Text = fmt.Sprintf("[page %d]\n[left out: %s]\n", first, cause)
	return part, nil
}

// startPDFium takes seconds the first time, to compile, and a tenth of one after that.
func startPDFium(ctx context.Context, cacheDir string) (engine pdfium.Pdfium, release func(), err error) {
	if err := os.MkdirAll(cacheDir, config.DirMode); err != nil {
		return nil, nil, err
	}
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, nil, err
	}
	const wasmPageBytes = 64 << 10
	pool, err := webassembly.Init(webassembly.Config{
		Context: experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(reserve)), MaxTotal: 1,
		FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithCompilationCache(cache).WithMemoryLimitPages(pdfMemoryBytes / wasmPageBytes).WithCloseOnContextDone(true),
	})
	if err != nil {
		return nil, nil, errors.Join(err, cache.Close(ctx), os.RemoveAll(cacheDir)) // a damaged cache must not fail twice
	}
	release = func() {
		_, _ = pool.Close(), cache.Close(ctx) // an engine that was stopped complains
		debug.FreeOSMemory()                  // a server may now idle for hours
	}
	if engine, err = pool.GetInstanceWithContext(ctx); err != nil {
		release()
	}
	return engine, release, err
}

// reserved is the engine's whole memory at once. Growing it by copies would take four times as much.
type reserved []byte

func reserve(_, most uint64) experimental.LinearMemory { return make(reserved, most) }

// Reallocate implements experimental.LinearMemory.
func (r reserved) Reallocate(size uint64) []byte { return r[:size] }

// Free implements experimental.LinearMemory.
func (reserved) Free() {}

// readPages ends the part before a page that stops the engine. If that is the
// first, it fails, and the part covers that page alone.
func readPages(engine pdfium.Pdfium, content []byte, first int) (Part, error) {
	document, err := engine.OpenDocument(&requests.OpenDocument{File: &content})
	if err != nil {
		return Part{}, err
	}
	count, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: document.Document})
	if err != nil {
		return Part{}, err
	}
	// PDFium joins a word that was broken across lines with a mark in the hyphen's place.
	tidy := strings.NewReplacer("\r\n", "\n", "\x02", "", "\ufffe", "")
	var text strings.Builder
	next := first
	for ; next == first || next <= min(count.PageCount, first+pagesPerPart-1) && text.Len() < maxPartBytes; next++ {
		page, err := engine.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: document.Document, Index: next - 1}}})
		var words string
		switch {
		case err == nil:
			words = cmp.Or(strings.TrimSpace(tidy.Replace(page.Text)), "[no text: the page is blank or a picture]")
		case errors.Is(err, pdferrors.ErrPage) && count.PageCount > 1 && next <= count.PageCount:
			words = "[left out: it is damaged]"
		case next == first:
			return pages(first, first, count.PageCount), err
		}
		if words == "" {
			break
		}
		fmt.Fprintf(&text, "[page %d]\n%s\n", next, words)
	}
	part := pages(first, next-1, count.PageCount)
	part.Text = text.String()
	return part, nil
}

func pages(first, last, count int) Part {
	part := Part{Covers: fmt.Sprintf("pages %d–%d of %d", first, last, count)}
	if last < count {
		part.Next = strconv.Itoa(last + 1)
	}
	return part
}
