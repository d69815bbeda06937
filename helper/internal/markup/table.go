package markup

import (
	"bytes"
	"strings"

	extended "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/text/width"
)

// maxColumn keeps one long cell from widening every row.
const maxColumn = 40

// alignedTable lays a table out for a code block. It reads the source lines,
// because the parser drops cells that the header has no column for.
func (f *flattener) alignedTable(table *extended.Table) string {
	var rows [][]string
	var widths []int
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		line, _, _ := bytes.Cut(f.source[row.Pos():], []byte("\n"))
		text := strings.ReplaceAll(strings.TrimSpace(string(line)), `\|`, "\n") // no line holds a newline
		cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|")
		for i, cell := range cells {
			cells[i] = unmarked(strings.ReplaceAll(strings.TrimSpace(cell), "\n", "|"))
			if i == len(widths) {
				widths = append(widths, 3)
			}
			widths[i] = min(max(widths[i], columns(cells[i])), maxColumn)
		}
		rows = append(rows, cells)
	}
	var lines []string
	for number, cells := range rows {
		rule := make([]string, len(cells))
		for i, cell := range cells {
			cells[i] += strings.Repeat(" ", max(widths[i]-columns(cell), 0))
			rule[i] = strings.Repeat("-", widths[i])
		}
		if lines = append(lines, tableRow(cells)); number == 0 {
			lines = append(lines, tableRow(rule))
		}
	}
	return strings.Join(lines, "\n")
}

// unmarked gives a cell without its Markdown, which a code block would show as typed.
func unmarked(cell string) string {
	if cell = strings.ReplaceAll(cell, "<br>", " "); !strings.ContainsAny(cell, "*_~`[\\") {
		return cell
	}
	const lead = "a " // keeps the cell from being read as a heading or a list
	var text strings.Builder
	for _, p := range parse(lead + cell) {
		for _, piece := range p.spans {
			if text.WriteString(piece.text); piece.target != "" && piece.target != piece.text {
				text.WriteString(" (" + piece.target + ")")
			}
		}
	}
	return strings.TrimPrefix(text.String(), lead)
}

// columns is the width of text in a fixed-width font.
func columns(text string) (count int) {
	for _, char := range text {
		count++
		if kind := width.LookupRune(char).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			count++
		}
	}
	return count
}
