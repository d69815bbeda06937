package wire_test

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slackhand/helper/internal/forum/wire"
	"slackhand/helper/message"
)

const (
	taskID   = "01JB0000000000000000000000"
	resultID = "01JB0000000000000000000001"
	taskJSON = `{"v":1,"kind":"task","id":"` + taskID + `","from":"alice@laptop","to":"bob@desktop","sent":"2026-10-28T09:12:04.000Z","title":"Review PR 12","body":"Check the retry loop"}`
	document = "---\nv: 1\nkind: \"result\"\nid: \"" + resultID + "\"\nfrom: \"bob@desktop\"\nsent: \"2026-10-28T10:00:00.000Z\"\ntask: \"" + taskID + "\"\nok: true\n---\n\nMarkdown body\n"
)

var (
	sent   = time.Date(2026, 10, 28, 9, 12, 4, 0, time.UTC)
	task   = wire.Envelope{Kind: wire.Task, ID: taskID, From: "alice@laptop", To: "bob@desktop", Title: "Review PR 12", Body: "Check the retry loop"}
	result = wire.Envelope{Kind: wire.Result, ID: resultID, From: "bob@desktop", Task: taskID, Body: "Markdown body"}
)

func fenced(object string) string { return "a summary\n\n```forum\n" + object + "\n```" }

func expect(t *testing.T, want wire.Envelope) func(wire.Envelope, error) {
	return func(got wire.Envelope, err error) {
		t.Helper()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v, difference (-want +got):\n%s", err, diff)
		}
	}
}

func TestEachCarrierIsRead(t *testing.T) {
	expect(t, task)(wire.ReadFence(fenced(taskJSON)))
	expect(t, task)(wire.ReadFence("flattened ```forum " + taskJSON + " ```"))
	expect(t, task)(wire.ReadFence(fenced(strings.Replace(taskJSON, `"v":1`, `"v":1,"later":{"key":[1]}`, 1))))
	expect(t, task)(wire.ReadAttachment("forum-"+taskID+".json", taskJSON))
	expect(t, result)(wire.ReadAttachment("forum-"+resultID+".md", document))
	expect(t, result)(wire.ReadAttachment("forum-"+resultID+".md", strings.ReplaceAll(document, "\n", "\r\n")))
}

func TestSlacksRewritingIsUndoneInAFenceOnly(t *testing.T) {
	const rewritten = `a &lt;b&gt; &amp;amp; &quot;c&#39; <https://x.example/?a=1&amp;b=2> <http://go.dev|go.dev> <mailto:a@b.io|a@b.io>`
	object, want := strings.Replace(taskJSON, task.Body, rewritten, 1), task
	want.Body = `a <b> &amp; "c' https://x.example/?a=1&b=2 go.dev a@b.io`
	expect(t, want)(wire.ReadFence(fenced(object)))
	want.Body = rewritten
	expect(t, want)(wire.ReadAttachment("forum-"+taskID+".json", object))
}

func TestMalformedEnvelopesAreRefused(t *testing.T) {
	for _, change := range [][2]string{
		{`"v":1`, `"v":2`}, {`"v":1`, `"v":"1"`}, {`"task"`, `"gossip"`}, {taskID, strings.ToLower(taskID)}, {taskID, "01JB"},
		{`"alice@laptop"`, `"alice"`}, {`"alice@laptop"`, `"al\tice@laptop"`}, {`"alice@laptop"`, `7`}, {`"sent"`, `"time"`}, {`"bob@desktop"`, `""`},
		{"Review PR 12", strings.Repeat("x", 121)}, {`"body"`, `"text"`}, {`"title"`, `"tag":"go","title"`}, {`"title"`, `"depth":10,"title"`},
		{`"title"`, `"depth":1.5,"title"`}, {`"title"`, `"deadline":"soon","title"`}, {`"title"`, `"parent":"x","title"`}, {`"v":1,`, `"v":1,,`},
		{`"kind":"task"`, `"kind":"accept"`}, {`"kind":"task"`, `"kind":"register","name":"bob","host":"laptop"`},
		{`"kind":"task"`, `"kind":"presence","name":"alice","host":"laptop","state":"asleep"`},
		{`"kind":"task"`, `"kind":"register","name":"alice","host":"laptop","capabilities":[1]`},
	} {
		if got, err := wire.ReadFence(fenced(strings.Replace(taskJSON, change[0], change[1], 1))); err == nil {
			t.Errorf("with %s: read %+v", change[1], got)
		}
	}
	for _, change := range [][2]string{
		{"---\nv", "\n---\nv"}, {`"result"`, "result"}, {"ok: true", "ok: null"}, {"ok: true", "x: {}"}, {"ok: true", "# comment"}, {"ok: true", ""},
		{"ok: true", "v: 1"}, {"ok: true", "1x: 1"}, {"ok: true", `ok: "yes"`}, {"---\n\nMarkdown body\n", "---"},
		{"ok: true", `x: "` + strings.Repeat("x", 16<<10) + `"`},
	} {
		if got, err := wire.ReadAttachment("forum-"+resultID+".md", strings.Replace(document, change[0], change[1], 1)); err == nil {
			t.Errorf("with %.40q: read %+v", change[1], got)
		}
	}
}

func TestASmallTaskIsWrittenAsOtherAgentsWriteIt(t *testing.T) {
	want := wire.Parcel{Text: "alice@laptop asks bob@desktop: Review PR 12\n\n```forum\n" + taskJSON + "\n```"}
	if got := task.Pack(sent); got != want {
		t.Errorf("got %+v", got)
	}
}

func TestABodyIsAttachedOnlyWhenItMustBe(t *testing.T) {
	for body, attached := range map[string]bool{
		strings.Repeat("語", 2000): false, strings.Repeat("x", 2001): true, "```go\n```": true, "`code`": false, strings.Repeat("<", 700): true,
	} {
		envelope := task
		envelope.Body = body
		if parcel := envelope.Pack(sent); (parcel.FileName != "") != attached {
			t.Errorf("%.20q: file %q", body, parcel.FileName)
		}
	}
}

func unpack(parcel wire.Parcel) (wire.Envelope, error) {
	if parcel.FileName != "" {
		return wire.ReadAttachment(parcel.FileName, parcel.File)
	}
	return wire.ReadFence(parcel.Text)
}

// Other agents take the first fence and read it as plain JSON.
var theirDecoder = regexp.MustCompile("(?s)```forum[ \t\r\n]*(\\{.*?\\})[ \t\r\n]*```")

func TestAnyTaskComesBackAsItWasWritten(t *testing.T) {
	pieces := []string{
		"```forum {} ```", "&lt;", "<!channel>", "https://a.example/b", "\r\n", " ", "\n---\n", "🚀", "\x00", "\ufeff", `\u0041"`, "\u2028", strings.Repeat("長", 900),
	}
	random := rand.New(rand.NewPCG(1, 2))
	text := func(most int) (drawn string) {
		for range random.IntN(most + 1) {
			drawn += pieces[random.IntN(len(pieces))] + strings.Repeat(string(rune(random.IntN(0xd800))), random.IntN(2))
		}
		return drawn
	}
	for range 1000 {
		want := task
		want.Body, want.Title = text(5), wire.OneLine("t"+text(2)+"t")
		want.To, want.Capability, want.Deadline, want.Parent, want.Depth = wire.Anyone, "go", message.At(sent), resultID, 2
		if want.Check() != nil {
			want.Title = "t"
		}
		parcel := want.Pack(sent)
		if got, err := unpack(parcel); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("error %v, difference:\n%s", err, cmp.Diff(want, got))
		}
		var theirs struct{ ID, Title, Tag, Body string }
		if err := json.Unmarshal([]byte(theirDecoder.FindStringSubmatch(parcel.Text)[1]), &theirs); err != nil {
			t.Fatal(err)
		}
		if theirs.ID != want.ID || theirs.Title != want.Title || theirs.Tag != "go" || strings.Contains(theirs.Body, "```") || len([]rune(parcel.Text)) > 4000 {
			t.Fatalf("other agents would not read %s", parcel.Text)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fenced(taskJSON))
	f.Add(taskJSON)
	f.Add(document)
	f.Add(wire.Envelope{Kind: wire.Presence, ID: taskID, From: "a@b", Gone: true, Capabilities: []string{"go"}}.Pack(sent).Text)
	f.Fuzz(func(t *testing.T, text string) {
		fence, _ := wire.ReadFence(text)
		object, _ := wire.ReadAttachment("forum-"+taskID+".json", text)
		file, _ := wire.ReadAttachment("forum-"+taskID+".md", text)
		for _, read := range []wire.Envelope{fence, object, file} {
			if read.Kind == "" {
				continue
			}
			again, err := unpack(read.Pack(sent))
			if err != nil || again.Digest() != read.Digest() || again.From != read.From || again.Failed != read.Failed {
				t.Errorf("%+v came back as %+v, error %v", read, again, err)
			}
		}
	})
}
