package outbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
	"slackhand/helper/internal/slack"
	"slackhand/helper/message"
)

// List asks for one of four things: a new list (Name, Columns), a new name
// (ID, Name), a new record (ID, Fields) or a changed one (ID, Record, Fields).
type List struct {
	Workspace, ID, Name string
	Columns             []string // Name, Name:TYPE, or Name:select:One|Two; the first is text
	Record              string
	Fields              map[string]any // by column name
}

// List plans a write to a list.
func (b *Box) List(ctx context.Context, request List) (*Plan, error) {
	var p *planner
	var err error
	naming := request.Name != "" && request.Record == "" && len(request.Fields) == 0
	changing := request.ID != "" && len(request.Columns) == 0
	switch {
	case naming && request.ID == "":
		p, err = b.newList(request)
	case naming && changing:
		p, err = b.renameList(ctx, request)
	case changing && request.Name == "" && len(request.Fields) > 0:
		p, err = b.fillRecord(ctx, request)
	default:
		err = fault.New(fault.Invalid, "that is not one write to a list").
			Then("give name and columns to create one, list and name to rename it, list and fields to add a record, and record too to change one")
	}
	if err != nil {
		return nil, err
	}
	return p.finish(ctx)
}

var columnTypes = []string{"text", "number", "date", "checkbox", "user", "select", "multi_select", "email", "phone", "link", "rating"}

func (b *Box) newList(request List) (*planner, error) {
	p, err := b.begin(request.Workspace, message.Target{}, ActionList, "Create the list")
	if err != nil {
		return nil, err
	}
	var schema []map[string]any
	for i, typed := range request.Columns {
		name, rest, _ := strings.Cut(typed, ":")
		kind, labels, _ := strings.Cut(rest, ":")
		name, kind = strings.TrimSpace(name), cmp.Or(strings.ToLower(strings.TrimSpace(kind)), "text")
		if name == "" || !slices.Contains(columnTypes, kind) || i == 0 && kind != "text" || strings.HasSuffix(kind, "select") != (labels != "") {
			return nil, fault.New(fault.Invalid, "%.100q is not a column", typed).Suggest(columnTypes...).
				Then("write Name, Name:TYPE or Name:select:One|Two, with a text column first")
		}
		column := map[string]any{"key": fmt.Sprintf("column_%d", i+1), "name": name, "type": kind, "is_primary_column": i == 0}
		if labels != "" {
			var choices []map[string]string
			for label := range strings.SplitSeq(labels, "|") {
				choices = append(choices, map[string]string{"value": fmt.Sprintf("choice_%d", len(choices)+1), "label": strings.TrimSpace(label), "color": "gray"})
			}
			column["options"] = map[string]any{"choices": choices}
		}
		schema = append(schema, column)
	}
	p.Destination = excerpt(request.Name, longestTitle)
	p.route("slackLists.create", slack.Args{"name": request.Name, "schema": schema})
	return p, p.setDocumentText(strings.Join(append([]string{"name: " + request.Name}, request.Columns...), "\ncolumn: "))
}

func (b *Box) renameList(ctx context.Context, request List) (*planner, error) {
	p, _, err := b.beginDocument(ctx, request.Workspace, request.ID, ActionList, "Rename the list")
	if err != nil {
		return nil, err
	}
	p.route("slackLists.update", slack.Args{"id": p.FileID, "name": request.Name})
	return p, p.setDocumentText(request.Name)
}

func (b *Box) fillRecord(ctx context.Context, request List) (*planner, error) {
	_, linked, _ := strings.Cut(request.ID, "record_id=")
	record, verb := cmp.Or(message.Trim(request.Record), message.Trim(linked)), "Add a record to the list"
	if record != "" {
		verb = "Change a record of the list"
	}
	p, file, err := b.beginDocument(ctx, request.Workspace, request.ID, ActionList, verb)
	if err != nil {
		return nil, err
	}
	// Before any name among them is looked up.
	if _, err := p.scanner.text(fmt.Sprint(request.Fields)); err != nil {
		return nil, err
	}
	var before gjson.Result
	if record != "" {
		if before, err = file.Record(ctx, record); err != nil {
			return nil, withLoginHint(p.in, err)
		}
		p.Record, p.Was = record, hash(before.Raw)
		p.Details = append(p.Details, "record: "+record+" "+excerpt(p.scanner.redact(file.Cell(ctx, file.Columns().Get("0"), before)), longestTitle))
	}
	const empty = "(empty)"
	var cells []map[string]any
	var written, destroyed []string
	for _, name := range slices.Sorted(maps.Keys(request.Fields)) {
		column, err := named(file.Columns(), "column", name, "name", "key", "id")
		if err != nil {
			return nil, err
		}
		cell := map[string]any{"column_id": column.Get("id").Str}
		if slices.ContainsFunc(cells, func(other map[string]any) bool { return other["column_id"] == cell["column_id"] }) {
			return nil, fault.New(fault.Invalid, "the column %s is given twice", column.Get("name").Str).Then("give it once")
		}
		if cell[cellKey(column)], err = p.cellValue(ctx, column, request.Fields[name]); err != nil {
			return nil, explained(name, err)
		}
		encoded, _ := json.Marshal([]any{cell}) // cellValue gives plain data
		name = column.Get("name").Str
		written = append(written, name+": "+cmp.Or(file.Cell(ctx, column, gjson.ParseBytes(encoded)), empty))
		cells = append(cells, cell)
		if record != "" {
			cell["row_id"] = record
			destroyed = append(destroyed, name+": "+cmp.Or(file.Cell(ctx, column, before), empty))
		}
	}
	p.Destroys = strings.Join(destroyed, "\n")
	public, private, args := "slackLists.items.create", "lists.records.create", slack.Args{"list_id": p.FileID, "initial_fields": cells}
	if record != "" {
		public, private, args = "slackLists.items.update", "lists.cells.update", slack.Args{"list_id": p.FileID, "cells": cells}
	}
	p.route(public, args)
	if p.in.Account.Kind == account.Session {
		p.route(private, args)
	}
	return p, p.setDocumentText(strings.Join(written, "\n"))
}
