package tools

import (
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

// catalogue is every tool of slackhand's own.
var catalogue = sync.OnceValue(func() []tool {
	return slices.Concat(readTools(), fileTools(), syncTools(), loginTools(), workspaceTools(), writeTools(), forumTools())
})

// Definitions returns every tool of slackhand's own as a client would see it listed.
func Definitions() (all []mcp.Tool) {
	for _, t := range catalogue() {
		all = append(all, t.definition)
	}
	return all
}

// ReadOnlyNames returns the names of the tools that change nothing.
func ReadOnlyNames() (names []string) {
	for _, t := range catalogue() {
		if t.effect == reads {
			names = append(names, t.name)
		}
	}
	return names
}
