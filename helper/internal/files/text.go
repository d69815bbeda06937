package files

import (
	"bytes"
	"context"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"slackhand/helper/internal/plaintext"
)

func (r *reading) text(ctx context.Context) error {
	content, err := os.ReadFile(r.Path)
	if err != nil {
		return err
	}
	if isLegacyText(content) {
		content, _ = charmap.Windows1252.NewDecoder().Bytes(content) // every byte has a meaning in it
		r.Notes = append(r.Notes, "the file is not UTF-8, and was read as Windows-1252")
	}
	r.Text = r.withoutSecrets(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(plaintext.Decode(content)))
	if r.folder.temporary || r.Resume {
		return nil
	}
	return r.index(ctx)
}

// isLegacyText tells an older encoding from UTF-16, and from UTF-8 with a few broken bytes.
func isLegacyText(content []byte) bool {
	if utf8.Valid(content) || bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		return false
	}
	balance := 0
	for len(content) > 0 {
		letter, size := utf8.DecodeRune(content)
		content = content[size:]
		if size > 1 {
			balance++
		} else if letter == utf8.RuneError {
			balance--
		}
	}
	return balance < 0
}
