package slacksim

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

const canvasType = "application/vnd.slack-docs"

// section is a heading, or the lines between blank ones, of a canvas.
type section struct{ id, markdown string }

// AddCanvas adds a canvas and returns its file ID. With a channel it is that channel's tab.
func (w *Workspace) AddCanvas(channel, user, title, markdown string) string {
	defer w.lock()()
	var c *conversation
	if channel != "" {
		c = w.conversation(channel)
	}
	return w.addCanvas(c, user, title, markdown).ID
}

func (w *Workspace) addCanvas(c *conversation, user, title, markdown string) *file {
	f := w.addFile(File{User: user, Name: cmp.Or(title, "Untitled"), Mimetype: canvasType})
	if f.sections, f.channel = w.sectionsOf(markdown), c; c != nil {
		c.canvas = cmp.Or(c.canvas, f.ID)
	}
	return f
}

// Canvas returns a canvas as Markdown, with one blank line between sections.
func (w *Workspace) Canvas(id string) string {
	defer w.lock()()
	return must(w.files, "file", id).canvasMarkdown()
}

func (f *file) canvasMarkdown() string {
	return strings.Join(each(f.sections, func(s section) string { return s.markdown }), "\n\n")
}

func (w *Workspace) sectionsOf(markdown string) (sections []section) {
	fenced, open := false, false
	for line := range strings.SplitSeq(markdown, "\n") {
		heading := !fenced && headingLevel(line) > 0
		if strings.HasPrefix(line, "```") {
			fenced = !fenced
		}
		switch {
		case !fenced && strings.TrimSpace(line) == "":
			open = false
		case open && !heading:
			sections[len(sections)-1].markdown += "\n" + line
		default:
			sections, open = append(sections, section{w.newID("temp:C:"), line}), !heading
		}
	}
	return sections
}

func headingLevel(line string) int {
	if rest := strings.TrimLeft(line, "#"); strings.HasPrefix(rest, " ") {
		return len(line) - len(rest)
	}
	return 0
}

func (f *file) canvasHTML() string {
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM))
	page := []string{`<div class="quip-canvas-content"><h1>` + html.EscapeString(f.Title) + "</h1>"}
	for _, s := range f.sections {
		var part strings.Builder
		check(converter.Convert([]byte(s.markdown), &part))
		page = append(page, strings.Replace(part.String(), ">", ` id="`+s.id+`">`, 1))
	}
	return strings.Join(page, "") + "</div>"
}

var canvasMention = regexp.MustCompile(`!\[\]\(@(\w+)\)`)

func (r *request) documentContent(content gjson.Result) (string, error) {
	markdown := content.Get("markdown").Str
	switch {
	case content.Exists() && content.Get("type").Str != "markdown":
		return "", invalid("document_content must have the type markdown")
	case len(markdown) > 1<<20:
		return "", refusal("canvas_too_large")
	}
	for _, mention := range canvasMention.FindAllStringSubmatch(markdown, -1) {
		r.pings = append(r.pings, mention[1])
	}
	return markdown, nil
}

func (r *request) canvasesCreate() (object, error) {
	markdown, err := r.documentContent(r.json("document_content"))
	if err != nil {
		return nil, err
	}
	var c *conversation
	if r.arg("channel_id") != "" {
		if c, err = r.joined(r.arg("channel_id")); err != nil {
			return nil, err
		}
	}
	switch {
	case r.freePlan && c == nil:
		return nil, refusal("free_teams_cannot_create_non_tabbed_canvases")
	case r.freePlan && c.canvas != "":
		return nil, refusal("free_team_canvas_tab_already_exists")
	}
	return object{"canvas_id": r.addCanvas(c, r.user, r.arg("title"), markdown).ID}, nil
}

func (r *request) filesCreateCanvas() (object, error) {
	if r.freePlan {
		return nil, refusal("free_teams_cannot_create_standalone_canvases")
	}
	return object{"file_id": r.addCanvas(nil, r.user, r.arg("title"), r.arg("markdown")).ID}, nil
}

func (r *request) canvas() (*file, error) {
	f := r.files[r.arg("canvas_id")]
	if f == nil || f.Mimetype != canvasType || !f.visibleTo(r.user) {
		return nil, refusal("canvas_not_found")
	}
	return f, nil
}

func (r *request) canvasContent() (object, error) {
	f, err := r.canvas()
	if err != nil {
		return nil, err
	}
	if r.arg("content_type") == "html" {
		return object{"content": f.canvasHTML()}, nil
	}
	return object{"content": f.canvasMarkdown()}, nil
}

func (r *request) canvasesEdit() (object, error) {
	f, err := r.canvas()
	if err != nil {
		return nil, err
	}
	if r.freePlan && f.channel == nil {
		return nil, refusal("free_teams_cannot_edit_standalone_canvases")
	}
	changes := r.json("changes")
	if !changes.IsArray() || len(changes.Array()) != 1 {
		return nil, invalid("changes must hold exactly one change")
	}
	markdown, err := r.documentContent(changes.Get("0.document_content"))
	if err != nil {
		return nil, err
	}
	operation, id := changes.Get("0.operation").Str, changes.Get("0.section_id").Str
	at := slices.IndexFunc(f.sections, func(s section) bool { return s.id == id })
	var from, to int
	switch {
	case (markdown == "") != (operation == "delete"):
		return nil, invalid("every operation but delete needs document_content")
	case operation == "insert_at_start":
	case operation == "insert_at_end":
		from, to = len(f.sections), len(f.sections)
	case operation == "replace" && id == "":
		to = len(f.sections)
	case at < 0:
		return nil, refusal("canvas_editing_failed")
	case operation == "insert_before":
		from, to = at, at
	case operation == "insert_after":
		from, to = at+1, at+1
	case operation == "replace", operation == "delete":
		from, to = at, at+1
	default:
		return nil, invalid("unknown operation")
	}
	f.sections = slices.Replace(f.sections, from, to, r.sectionsOf(markdown)...)
	return object{}, nil
}

func (r *request) sectionsLookup() (object, error) {
	f, err := r.canvas()
	if err != nil {
		return nil, err
	}
	criteria := r.json("criteria")
	types := each(criteria.Get("section_types").Array(), gjson.Result.String)
	found := slices.DeleteFunc(slices.Clone(f.sections), func(s section) bool {
		level := headingLevel(s.markdown)
		typed := level > 0 && (slices.Contains(types, "any_header") || slices.Contains(types, "h"+encode(level)))
		return len(types) > 0 && !typed || !strings.Contains(s.markdown, criteria.Get("contains_text").Str)
	})
	return object{"sections": each(found, func(s section) object { return object{"id": s.id} })}, nil
}
