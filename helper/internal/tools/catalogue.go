package tools

import (
	"slices"
	"sync"
)

// catalogue is every tool of slackhand's own.
var catalogue = sync.OnceValue(func() []tool {
	return slices.Concat(readTools())
})
