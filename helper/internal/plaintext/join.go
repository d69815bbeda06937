package plaintext

import (
	"slices"
	"strings"
)

// Join joins the parts that are not empty. It may change the slice that holds them.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
