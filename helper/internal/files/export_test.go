package files

import (
	"testing"
	"time"
)

// SetPDFTime changes how long a PDF may take, until the test ends.
func SetPDFTime(t *testing.T, limit time.Duration) {
	usual := pdfTime
	pdfTime = limit
	t.Cleanup(func() { pdfTime = usual })
}
