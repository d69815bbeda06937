package tools

import (
	"bytes"
	"image"
	"image/png"
	"testing"

	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slacksim"
	"slackhand/helper/internal/teamtest"
)

func TestFilesArriveAsImagesAndABadOneLeavesTheServerUp(t *testing.T) {
	sim := slacksim.Start(t)
	ana := sim.AddPerson("ana")
	ops := sim.AddChannel("ops", ana)
	var shot bytes.Buffer
	if err := png.Encode(&shot, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	good, ts := sim.Share(ops, ana, "look", slacksim.File{Name: "shot.png", Content: shot.Bytes()})
	bad, _ := sim.Share(ops, ana, "", slacksim.File{Name: "cut.png", Content: shot.Bytes()[:40]})
	peer := newStdioPeer(t, teamtest.SignedIn(t, sim, ana, account.Session))

	peer.call("read_file", map[string]any{"file": bad}, "invalid: cut.png cannot be shown")
	peer.call("read_file", map[string]any{"file": bad, "save": true}, "saved: ")
	peer.call("read_file", map[string]any{"file": good}, `"mimeType":"image/png"`)
	peer.call("read_messages", map[string]any{"target": sim.Permalink(ops, ts)}, `"mimeType":"image/png"`)
}
