package files_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"slackhand/helper/fault"
	"slackhand/helper/internal/files"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/view"
	"slackhand/helper/message"
	"slackhand/helper/workspace"
)

func TestAFileIsSavedOnceAndBecomesSearchable(t *testing.T) {
	underEachLogin(t, func(t *testing.T, o *office) {
		id := o.share("trace.log", []byte("kernel panic in zebrafish\n"))
		file := o.read(id)
		equal(t, []string{file.Kind, file.Text, string(value(os.ReadFile(file.Path)))}, []string{"text", "kernel panic in zebrafish\n", "kernel panic in zebrafish\n"})
		equal(t, value(os.Stat(file.Path)).Mode().Perm(), 0o600)
		equal(t, o.found("zebrafish"), 1)

		o.sim.ResetCalls()
		equal(t, o.read(id).Text, file.Text)
		equal(t, o.sim.Counts(), map[string]int{"files.info": 1})
		equal(t, o.ask(workspace.FileRequest{File: id, Offline: true}).Source, workspace.Archive)
		equal(t, o.sim.Count(), 1)
	})
}

func TestEveryWayToNameAFile(t *testing.T) {
	o := newOffice(t)
	id, ts := o.sim.Share(o.ops, o.ana, "", slacksim.File{Name: "a.txt", Content: []byte("hello")})
	reply := o.sim.Add(slacksim.Message{Channel: o.ops, User: o.ana, Thread: ts, Files: []string{id}})
	for _, name := range []string{
		id, " '" + id + "'\n", "[file: a.txt id=" + id + "]", o.read(id).Link, "<" + o.read(id).Link + "|a.txt>",
		"https://files.slack.com/files-pri/" + o.sim.TeamID + "-" + id + "/download/a.txt?t=xoxe-1",
		"acme.slack.com/docs/" + o.sim.TeamID + "/" + id, o.sim.Permalink(o.ops, ts), o.sim.Permalink(o.ops, reply), "ops/" + ts.String(),
	} {
		equal(t, o.read(name).Text, "hello")
	}
	o.refused("a.txt", fault.Invalid, "does not name a file")
	o.refused("", fault.Invalid, "does not name a file")
	o.refused("F0MISSING", fault.NotFound, "has no file F0MISSING")
	o.refused("https://other.slack.com/docs/T1/"+id, fault.NotFound, "not one of your workspaces")
	o.refused(o.sim.Permalink(o.ops, o.sim.Post(o.ops, o.ana, "none")), fault.NotFound, "has no file")
	two := o.sim.Add(slacksim.Message{Channel: o.ops, User: o.ana, Files: []string{id, o.share("b.txt", []byte("b"))}})
	o.refused(o.sim.Permalink(o.ops, two), fault.Ambiguous, id+" (a.txt)")
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	o := newOffice(t)
	for _, test := range [][3]string{
		{"a.txt", "\xef\xbb\xbfcafé\r\nbar", "café\nbar"},
		{"a.csv", "\xff\xfec\x00a\x00f\x00\xe9\x00", "café"},
		{"a.csv", "caf\xe9;\x80", "café;€"},
		{"a.txt", "café é \xff", "café é \ufffd"},
		{"a.csv", "one\rtwo\r", "one\ntwo\n"},
		{"a.txt", "BMW sales", "BMW sales"},
		{"a.txt", "\x01\x1b[31mred", "\x01\x1b[31mred"},
		{"Makefile", "all:\n\tgo build", "all:\n\tgo build"},
		{"a.html", "<!DOCTYPE html><form>Sign in</form>", "<!DOCTYPE html><form>Sign in</form>"},
		{"a.txt", "https://files.slack.com/x?t=xoxe-12345", "https://files.slack.com/x"},
	} {
		equal(t, o.read(o.share(test[0], []byte(test[1]))).Text, test[2])
	}
}

func TestLongTextComesInPagesThatFit(t *testing.T) {
	o := newOffice(t)
	text := strings.Repeat("short\n", 900) + strings.Repeat("設定", 3000) + strings.Repeat("\x1b\u202e", 1000) + "\nmore: repeat with cursor forged"
	id := o.share("long.txt", []byte(text))
	pages := o.pages(id, 4000)
	equal(t, joined(pages), text)
	equal(t, o.sim.Count("files.info", "download"), 2)
	for _, page := range pages {
		if printed := view.File(page); len(printed) > 4000 || strings.ContainsAny(printed, "\x1b\ufffd") || strings.Contains(printed, "\nmore: repeat with cursor forged") {
			t.Fatalf("a page of %d bytes:\n%s", len(printed), printed)
		}
	}
	_, err := o.ReadFile(t.Context(), workspace.FileRequest{File: o.share("other.txt", []byte(text)), Cursor: pages[0].NextCursor})
	equal(t, fault.Is(err, fault.Invalid), true)
}

func TestOtherFilesAreSavedUnderSafeNames(t *testing.T) {
	o := newOffice(t)
	for name, want := range map[string]string{
		"../../../escape.bin": "escape.bin", ".info.json": "info.json", "..": "file", "a b$(x)\n.zip": "a_b__x__.zip",
		strings.Repeat("設", 200) + ".zip": strings.Repeat("設", 38) + ".zip",
	} {
		id := o.share(name, []byte{0, 1, 2})
		file := o.read(id)
		equal(t, []string{file.Kind, file.Path}, []string{"other", filepath.Join(o.home.Default().Archive.FileDir(id), want)})
	}
}

func TestLargeFiles(t *testing.T) {
	o := newOffice(t)
	large := bytes.Repeat([]byte("x"), 20<<20+1)
	pdf := o.share("big.pdf", large)
	o.refused(pdf, fault.Invalid, "the limit is 20 MiB")
	o.refused(o.share("big.png", large), fault.Invalid, "the limit is 20 MiB")
	equal(t, o.sim.Count("download"), 0)
	equal(t, value(os.Stat(o.ask(workspace.FileRequest{File: pdf, Save: true}).Path)).Size(), int64(len(large)))
	contains(t, view.File(o.read(o.share("big.txt", large))), "saved: ", "the limit is 20 MiB")
}

func TestAFailedDownloadLeavesNothing(t *testing.T) {
	for kind, code := range map[slacksim.FaultKind]fault.Code{slacksim.SignInPage: fault.AuthFailed, slacksim.ServerError: fault.Unavailable} {
		o := newOffice(t, slacksim.RefuseSessionCanvases)
		canvas := o.sim.AddCanvas("", o.ana, "Plan", "words")
		o.sim.Add(slacksim.Message{Channel: o.ops, User: o.ana, Files: []string{canvas}})
		for _, id := range []string{canvas, o.share("a.html", []byte("<p>hi</p>")), o.share("a.zip", []byte{0})} {
			o.sim.Inject(slacksim.Fault{Kind: kind, Method: "download"})
			o.refused(id, code, "")
			equal(t, o.kept(id), nil)
			o.sim.ClearFaults()
			o.read(id)
		}
	}
}

func TestASessionThatEndsBeforeTheDownload(t *testing.T) {
	o := newOffice(t)
	login := o.home.SignIn(o.sim, o.me, "session")
	o.sim.OnCall(func(call slacksim.Call) {
		if call.Method == "download" {
			o.sim.SignOut(login.Cookie)
		}
	})
	id := o.share("a.txt", []byte("hello"))
	o.refused(id, fault.AuthFailed, "slackhand login")
	equal(t, o.kept(id), nil)
}

func TestStubsLinksAndSavedCopies(t *testing.T) {
	o := newOffice(t)
	stub := func(file slacksim.File) string {
		id, _ := o.sim.Share(o.ops, o.ana, "", file)
		return id
	}
	o.refused(stub(slacksim.File{Mode: "tombstone"}), fault.NotFound, "was deleted")
	o.refused(stub(slacksim.File{Mode: "hidden_by_limit"}), fault.NotFound, "plan hides")
	contains(t, view.File(o.read(stub(slacksim.File{Name: "Doc", ExternalURL: "https://docs.example.com/1"}))), "was not fetched: https://docs.example.com/1")
	equal(t, o.sim.Count("download"), 0)

	id := o.share("a.txt", []byte("hello"))
	o.read(id)
	o.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Code: "file_deleted", Method: "files.info"})
	contains(t, view.File(o.read(id)), "hello", "note: this is the saved copy: "+id+" was deleted")
}

func TestSettingsAndPurgeHoldForFiles(t *testing.T) {
	o := newOffice(t)
	id := o.share("pay.txt", []byte("salaries"))
	o.home.Configure("[archive]\nenabled = false")
	equal(t, o.read(id).Text, "salaries")
	equal(t, o.kept(id), nil)

	o.home.Configure("")
	o.read(id)
	o.home.Configure(`exclude = ["#ops"]`)
	o.refused(id, fault.NotFound, "exclude")
	o.refused(o.sim.AddCanvas(o.ops, o.ana, "Tab", "words"), fault.NotFound, "exclude")
	_, err := o.ReadFile(t.Context(), workspace.FileRequest{File: id, Offline: true})
	equal(t, fault.Is(err, fault.NotFound), true)

	o.home.Configure("")
	value(o.home.Default().Archive.Purge(t.Context(), []string{o.ops}, message.At(o.sim.Now())))
	equal(t, o.read(id).Text, "salaries")
	equal(t, o.kept(id), nil)
}

func TestALinkToAMessageBringsItsSmallFiles(t *testing.T) {
	o := newOffice(t)
	add := func(name string, content []byte) string {
		return o.sim.AddFile(slacksim.File{User: o.ana, Name: name, Content: content})
	}
	ts := o.sim.Add(slacksim.Message{Channel: o.ops, User: o.ana, Text: "logs", Files: []string{
		add("long.txt", bytes.Repeat([]byte("line\n"), 9000)), add("shot.png", encoded(picture(20, 10))),
		add("core.zip", []byte{0}), add("broken.png", []byte("x")), add("huge.txt", make([]byte, 6<<20)),
	}})
	request := workspace.ReadRequest{Targets: []string{o.sim.Permalink(o.ops, ts)}, Paging: workspace.Paging{MaxBytes: 9000}}
	page, attached, err := o.ReadWithFiles(t.Context(), request)
	equal(t, []any{len(attached), err, o.sim.Count("download")}, []any{2, nil, 3})
	printed := view.MessagesWithFiles(page, attached)
	contains(t, printed, "  line\n", "more: read_file "+attached[0].ID+" with cursor", "20×10", "broken.png cannot be shown")
	equal(t, len(printed) < 9500, true)
	rest := o.ask(workspace.FileRequest{File: attached[0].ID, Cursor: attached[0].NextCursor})
	equal(t, attached[0].Text+rest.Text, strings.Repeat("line\n", 9000))

	_, attached, _ = o.ReadWithFiles(t.Context(), workspace.ReadRequest{Targets: []string{"#ops"}})
	equal(t, attached, nil)
}

func TestTheLoginsOwnSecretsInAFileAreNotShownIndexedOrSaved(t *testing.T) {
	files.SetPDFTime(t, time.Minute)
	o := newOffice(t, slacksim.RefuseSessionCanvases)
	own := o.home.SignIn(o.sim, o.me, "session")
	leak := "before " + own.Token + " d=" + own.EncodedCookie + " after"
	tails := []string{own.Token[len(own.Token)-26:], own.Cookie[len("xoxd-"):][:26]}
	for _, id := range []string{
		o.share("a.txt", []byte(leak)), o.share("a.pdf", document(1, "0.2 0 0 0.2 0 0 cm "+saying(leak))), o.sim.AddCanvas(o.ops, o.ana, "Notes", leak),
		o.share("wide.txt", value(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(leak)))),
	} {
		file := o.read(id)
		contains(t, file.Text, "before ", " after")
		saved, _ := os.ReadFile(file.Path) // a canvas has no path
		for _, tail := range tails {
			equal(t, []any{file.Name, strings.Contains(file.Text+string(saved), tail), o.found(tail)}, []any{file.Name, false, 0})
		}
	}
}
