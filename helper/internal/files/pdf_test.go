package files_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/files"
	"slackhand/helper/internal/slack"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/workspace"
)

// document makes a PDF whose pages have these content streams, each repeated so often.
func document(repeat int, pages ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids []string
	for _, page := range pages {
		var packed bytes.Buffer
		packer := value(zlib.NewWriterLevel(&packed, zlib.BestSpeed))
		value(packer.Write([]byte(page)))
		_ = packer.Close()
		objects = append(objects, fmt.Sprintf("<</Length %d/Filter/FlateDecode>>\nstream\n%s\nendstream", packed.Len(), &packed))
		contents := strings.Repeat(fmt.Sprintf("%d 0 R ", len(objects)), repeat)
		objects = append(objects, "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents["+contents+"]>>")
		kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), strings.Join(kids, " "))
	var out, index bytes.Buffer
	out.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", out.Len())
		fmt.Fprintf(&out, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	size := len(objects) + 1
	fmt.Fprintf(&out, "xref\n0 %d\n0000000000 65535 f \n%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF", size, &index, size, out.Len())
	return out.Bytes()
}

func saying(words string) string { return "BT /F1 12 Tf 72 700 Td (" + words + ") Tj ET\n" }

func TestAPDFIsReadFiftyPagesACall(t *testing.T) {
	files.SetPDFTime(t, time.Minute)
	o := newOffice(t)
	streams := []string{saying("aardvark"), ""}
	for len(streams) < 50 {
		streams = append(streams, saying("filler"))
	}
	id := o.share("report.pdf", document(1, append(streams, saying("zebra"))...))
	pages := o.pages(id, 0)
	equal(t, []string{pages[0].Covers, pages[1].Covers, pages[1].Text}, []string{"pages 1–50 of 51", "pages 51–51 of 51", "[page 51]\nzebra\n"})
	contains(t, pages[0].Text, "[page 1]\naardvark\n[page 2]\n[no text")
	equal(t, o.found("aardvark zebra"), 1)
	equal(t, joined(o.pages(id, 1000)), joined(pages))
	equal(t, o.sim.Count("download"), 1)
}

func TestBadPDFsAreRefusedAndTheNextIsRead(t *testing.T) {
	files.SetPDFTime(t, time.Minute)
	o := newOffice(t)
	good := document(1, saying("fine"))
	o.refused(o.share("cut.pdf", good[:40]), fault.Invalid, "damaged")
	o.refused(o.share("words.pdf", []byte("not a PDF")), fault.Invalid, "damaged")
	locked := "/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(" + strings.Repeat("o", 32) + ")/U(" + strings.Repeat("u", 32) + ")>>/Root"
	o.refused(o.share("locked.pdf", bytes.Replace(good, []byte("/Root"), []byte(locked), 1)), fault.Invalid, "password")
	o.refused(o.share("vast.pdf", document(1000, strings.Repeat(" ", 1<<20))), fault.Invalid, "MiB of memory")
	mixed := o.share("mixed.pdf", document(300, "", strings.Repeat(" ", 1<<20), saying("fine")))
	contains(t, joined(o.pages(mixed, 0)), "[page 1]\n[no text", "[page 2]\n[left out: ", "[page 3]\nfine")

	files.SetPDFTime(t, 50*time.Millisecond)
	o.refused(o.share("slow.pdf", document(60, strings.Repeat("q Q\n", 1<<18))), fault.Invalid, "takes more than 50ms")
}

func TestWhatDoesThisPDFSayInARealWorkspace(t *testing.T) {
	const export = "../../../../shared/exports/vim-jp-2020.zip"
	if _, err := os.Stat(export); err != nil {
		t.Skipf("an extra check that needs %s", export)
	}
	files.SetPDFTime(t, time.Minute)
	o := officeWith(t, account.Session, slacksim.Options{Export: export})
	id := o.share("minutes.pdf", document(1, saying("We ship on Friday")))
	equal(t, o.read(id).Text, "[page 1]\nWe ship on Friday\n")
	equal(t, o.sim.Counts(), map[string]int{"files.info": 1, "conversations.replies": 1, "download": 1})
}

func TestASlowPDFEndsWithTheCallersTime(t *testing.T) {
	files.SetPDFTime(t, time.Hour)
	o := newOffice(t)
	quick, slow := o.share("quick.pdf", document(1, saying("fine"))), o.share("slow.pdf", document(60, strings.Repeat("q Q\n", 1<<18)))
	for id, left := range map[string]time.Duration{quick: 0, slow: 100 * time.Millisecond} {
		o.ask(workspace.FileRequest{File: id, Save: true})
		_, err := o.ReadFile(slack.WaitUntil(t.Context(), time.Now().Add(left)), workspace.FileRequest{File: id, Offline: true})
		contains(t, fmt.Sprint(err), "no time left", "repeat the call")
	}
	equal(t, o.read(quick).Text, "[page 1]\nfine\n")
	equal(t, o.sim.Count("download"), 2)
}
