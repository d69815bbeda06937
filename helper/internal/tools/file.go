package tools

import (
	"context"
	"encoding/base64"

	"github.com/mark3labs/mcp-go/mcp"

	"slackhand/helper/internal/view"
	"slackhand/helper/workspace"
)

func fileTools() []tool {
	return []tool{
		defineRich(spec{name: "read_file", description: "Read a Slack file: image, text, PDF, canvas or list. Other kinds are saved, and their path is returned."}, readFile),
	}
}

func readFile(ctx context.Context, c call, args struct {
	File   string `json:"file" required:"true" doc:"ID (F…), link to the file or its message, or #channel for its canvas"`
	Save   bool   `json:"save" doc:"Only save it and return the path"`
	Cursor string `json:"cursor"`
	inWorkspace
}) (*mcp.CallToolResult, error) {
	file, err := c.client.ReadFile(ctx, workspace.FileRequest{
		Workspace: args.Workspace, File: args.File, Save: args.Save, Cursor: args.Cursor, MaxBytes: pageBytes,
	})
	if err != nil {
		return nil, err
	}
	return withImages(view.File(file), file), nil
}

// withImages puts the images among the files after the text.
func withImages(text string, files ...*workspace.File) *mcp.CallToolResult {
	result := mcp.NewToolResultText(text)
	for _, file := range files {
		if file.Image != nil {
			result.Content = append(result.Content, mcp.NewImageContent(base64.StdEncoding.EncodeToString(file.Image), file.ImageType))
		}
	}
	return result
}
