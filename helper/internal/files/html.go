package files

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// htmlToMarkdown converts a canvas, whose HTML is ordinary but for a few marks:
// lists take their kind from a surrounding data-section-style, links are <lnk>,
// and each line of code is a <p class="prettyprint">.
func htmlToMarkdown(root *html.Node) string { return strings.Join(blocks(root), "\n\n") }

const fence = "```"

func blocks(parent *html.Node) (found []string) {
	var loose strings.Builder
	add := func(more ...string) {
		more = slices.Insert(more, 0, strings.TrimSpace(loose.String()))
		found = append(found, slices.DeleteFunc(more, func(block string) bool { return block == "" })...)
		loose.Reset()
	}
	var code []string
	for node := range parent.ChildNodes() {
		name := tag(node)
		if name == "pre" || hasClass(node, "prettyprint") {
			code = append(code, strings.TrimSuffix(rawText(node), "\n"))
			if next := node.NextSibling; name == "pre" || next == nil || !hasClass(next, "prettyprint") {
				add(fence + "\n" + strings.Join(code, "\n") + "\n" + fence)
				code = nil
			}
			continue
		}
		switch name {
		case "head", "script", "style":
		case "h1", "h2", "h3", "h4", "h5", "h6":
			add(strings.Repeat("#", int(name[1]-'0')) + " " + strings.TrimSpace(inline(node)))
		case "ul", "ol":
			add(listItems(node))
		case "blockquote":
			add("> " + strings.ReplaceAll(htmlToMarkdown(node), "\n", "\n> "))
		case "table":
			add(table(rowsOf(node)))
		case "hr":
			add("---")
		case "html", "body", "div", "p", "section", "li":
			add(blocks(node)...)
		default:
			loose.WriteString(span(node))
		}
	}
	add()
	return found
}

func listItems(list *html.Node) string {
	style := ""
	for outer := range list.Ancestors() {
		style = cmp.Or(style, attribute(outer, "data-section-style"))
	}
	var lines []string
	number, indent := 0, "  "
	for node := range list.ChildNodes() {
		if tag(node) == "ul" || tag(node) == "ol" { // a nested list may stand beside its item
			lines = append(lines, indent+strings.ReplaceAll(listItems(node), "\n", "\n"+indent))
		}
		if tag(node) != "li" {
			continue
		}
		number++
		bullet := "- "
		if tag(list) == "ol" || style == "6" {
			bullet = fmt.Sprintf("%d. ", number)
		}
		indent = strings.Repeat(" ", len(bullet))
		if style == "7" {
			bullet += checkbox(hasClass(node, "checked")) + " "
		}
		lines = append(lines, bullet+strings.ReplaceAll(strings.Join(blocks(node), "\n"), "\n", "\n"+indent))
	}
	return strings.Join(lines, "\n")
}

func checkbox(checked bool) string {
	if checked {
		return "[x]"
	}
	return "[ ]"
}

func rowsOf(parent *html.Node) (rows [][]string) {
	for node := range parent.ChildNodes() {
		if tag(node) != "tr" {
			rows = append(rows, rowsOf(node)...)
			continue
		}
		var row []string
		for cell := range node.ChildNodes() {
			if cell.Type == html.ElementNode {
				row = append(row, strings.Join(blocks(cell), "\n"))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// table writes rows as Markdown, the first as the heading.
func table(rows [][]string) string {
	escape := strings.NewReplacer("|", `\|`, "\n", "<br>")
	var text strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			text.WriteString("| " + escape.Replace(cell) + " ")
		}
		text.WriteString("|\n")
		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func inline(parent *html.Node) string {
	var text strings.Builder
	for node := range parent.ChildNodes() {
		text.WriteString(span(node))
	}
	return text.String()
}

var plainSpaces = strings.NewReplacer("\n", " ", "\u00a0", " ", "\u200b", "")

var emphasis = map[string]string{"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "code": "`"}

func span(node *html.Node) string {
	if node.Type == html.TextNode {
		if node.PrevSibling != nil && tag(node.PrevSibling) == "br" {
			return strings.TrimLeft(plainSpaces.Replace(node.Data), " ")
		}
		return plainSpaces.Replace(node.Data)
	}
	text := inline(node)
	words := strings.TrimSpace(text)
	switch name, address := tag(node), attribute(node, "href"); {
	case name == "br":
		return "\n"
	case name == "input":
		return checkbox(slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "checked" }))
	case name == "img":
		return "![" + attribute(node, "alt") + "](" + attribute(node, "src") + ")"
	case address != "" && (words == address || words == ""):
		return address
	case address != "":
		return "[" + words + "](" + address + ")"
	case emphasis[name] != "" && words != "":
		return strings.Replace(text, words, emphasis[name]+words+emphasis[name], 1)
	}
	return text
}

func rawText(parent *html.Node) string {
	var text strings.Builder
	for node := range parent.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(strings.ReplaceAll(node.Data, "\u00a0", " "))
		} else if tag(node) == "br" {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

func tag(node *html.Node) string {
	if node.Type != html.ElementNode {
		return ""
	}
	return node.Data
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func hasClass(node *html.Node, class string) bool {
	return slices.Contains(strings.Fields(attribute(node, "class")), class)
}
