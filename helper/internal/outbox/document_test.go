package outbox_test

import (
	"strings"
	"testing"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/outbox"
	"slackhand/helper/internal/slacksim"
)

func TestCanvas(t *testing.T) {
	eachLogin(t, func(s *scene) {
		ctx := s.Context()
		made := s.send(s.Canvas(ctx, outbox.Canvas{Title: "Runbook", Channel: "#ops", Text: "# Steps\n\nstep one\n\nstep two"}))
		id := made.Created[0]
		s.send(s.Canvas(ctx, outbox.Canvas{ID: made.Permalink, Text: "end"}))
		s.send(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "prepend", Section: "two", Text: "between"}))
		s.same(s.send(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "replace", Section: "one"})).Preview.Destroys, "step one")
		s.same(s.sim.Canvas(id), "# Steps\n\nbetween\n\nstep two\n\nend")
		s.refused(fault.Ambiguous, "3 sections")(s.Canvas(ctx, outbox.Canvas{ID: id, Section: "t", Text: "x"}))

		s.sim.Inject(slacksim.Fault{Kind: slacksim.SlackError, Method: "canvases.getContent", Code: "unknown_method", Times: 1})
		s.holds(s.pending(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "replace", Text: "new"})).Preview.Destroys, "# Steps\n\nbetween\n\nstep two")
		s.same(s.pending(s.Canvas(ctx, outbox.Canvas{ID: id, Text: strings.Repeat("![](@"+s.ana+") ", 60) + "@bob"})).Preview.Pings, []string{"@ana", "@bob"})

		replace := s.pending(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "replace", Text: "new"}))
		s.same(replace.Preview.Destroys, s.sim.Canvas(id))
		s.send(s.Canvas(ctx, outbox.Canvas{ID: id, Text: "written meanwhile"}))
		s.refused(fault.Invalid, "changed since")(s.Approve(ctx, replace.ID, outbox.Terminal))

		// What was read can be written back with its mentions.
		s.send(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "replace", Text: "ask @bob"}))
		s.same(s.sim.Canvas(id), "ask ![](@"+s.bob+")")
		s.same(s.pending(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "replace", Text: "x"})).Preview.Destroys, "ask @bob")

		s.home.Configure("[writes]\nallow = ['#ops']\nauto = ['#ops']")
		s.pending(s.Canvas(ctx, outbox.Canvas{ID: id, Text: "x"}))
		s.home.Configure("exclude = ['#ops']")
		s.refused(fault.Invalid, "excluded")(s.Canvas(ctx, outbox.Canvas{ID: id, Mode: "replace", Text: "x"}))
	})
}

func TestList(t *testing.T) {
	eachLogin(t, func(s *scene) {
		ctx := s.Context()
		id := s.send(s.List(ctx, outbox.List{Name: "Bugs", Columns: []string{"Title", "Due:date", "Owner:user", "State:select:Open|Done, really", "Size:number", "Seen:checkbox"}})).Created[0]
		record := s.send(s.List(ctx, outbox.List{ID: id, Fields: map[string]any{
			"title": "a <b> *c*", "Due": "2027-03-01", "Owner": "@bob, ana", "State": "open", "Size": 1000000.5, "Seen": "yes",
		}}))
		change := s.send(s.List(ctx, outbox.List{ID: record.Permalink, Fields: map[string]any{"State": "Done, really", "Owner": ""}}))
		s.same(change.Preview.Destroys, "Owner: @bob, @ana\nState: Open")
		s.send(s.List(ctx, outbox.List{ID: id, Name: "Old bugs"}))
		s.same(s.sim.List(id).Title, "Old bugs")
		s.same(s.sim.List(id).Rows, [][]string{{"a <b> *c*", "2027-03-01", "", "Done, really", "1000000.5", "true"}})

		s.refused(fault.NotFound, "Title (")(s.List(ctx, outbox.List{ID: id, Fields: map[string]any{"Name": "x"}}))
		s.refused(fault.NotFound, "Open (")(s.List(ctx, outbox.List{ID: id, Fields: map[string]any{"State": "shut"}}))
		s.refused(fault.NotFound, "has no record Rec0")(s.List(ctx, outbox.List{ID: id, Record: "Rec0", Fields: map[string]any{"Size": 1}}))
		s.refused(fault.Invalid, "given twice")(s.List(ctx, outbox.List{ID: id, Fields: map[string]any{"Title": "x", "title": "y"}}))
		s.refused(fault.Invalid, "not a number")(s.List(ctx, outbox.List{ID: id, Fields: map[string]any{"Size": "1,5"}}))
		s.refused(fault.Invalid, "not a canvas")(s.Canvas(ctx, outbox.Canvas{ID: id, Text: "x"}))
	})
}

func TestASessionTakesItsOwnRoutesOrNamesTheLoginThatWorks(t *testing.T) {
	s := start(t, account.Session, slacksim.RefuseSessionLists, slacksim.RefuseSessionCanvases)
	ctx, needsOAuth := t.Context(), s.refused(fault.Invalid, "login --oauth")
	canvas := s.send(s.Canvas(ctx, outbox.Canvas{Title: "Notes", Text: "text"})).Created[0]
	s.same(s.sim.Canvas(canvas), "text")
	needsOAuth(s.try(s.Canvas(ctx, outbox.Canvas{ID: canvas, Text: "more"})))

	list := s.sim.AddList(slacksim.List{Title: "Bugs", User: s.ana, Columns: []slacksim.Column{{Name: "Title"}}})
	record := s.send(s.List(ctx, outbox.List{ID: list, Fields: map[string]any{"Title": "a"}})).Created[0]
	s.send(s.List(ctx, outbox.List{ID: list, Record: record, Fields: map[string]any{"Title": "b"}}))
	s.same(s.sim.List(list).Rows, [][]string{{"b"}})
	needsOAuth(s.try(s.List(ctx, outbox.List{Name: "New"})))
}
