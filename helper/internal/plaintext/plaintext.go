// Package plaintext has the few operations on text that many packages need.
package plaintext

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, or what a byte order mark announces, and drops the mark.
func Decode(content []byte) string {
	// These decoders replace what they cannot read, and so never fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content)
	return string(text)
}
