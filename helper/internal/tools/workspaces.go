package tools

import (
	"context"

	"slackhand/helper/internal/view"
)

func workspaceTools() []tool {
	return []tool{define(spec{name: "workspaces", description: "List workspaces, or set the default.", effect: adds}, workspaces)}
}

func workspaces(_ context.Context, c call, args struct {
	Use string `json:"use"`
}) (string, error) {
	if args.Use != "" {
		return as(view.Workspaces)(c.client.Use(args.Use))
	}
	return as(view.Workspaces)(c.client.Workspaces())
}
