package archive

import (
	"context"
	"database/sql"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"slackhand/helper/internal/archive/journal"
)

// maxFileText is how much of a file's text is indexed.
const maxFileText = 1 << 20

// FileDir is the folder for a file's saved bytes, which a purge of a message
// that shares the file removes. The caller makes it.
func (a *Archive) FileDir(fileID string) string { return a.folder(filesName, fileID) }

// ConversationDir is a folder for what others derive from a conversation's
// messages, which any purge that touches it removes. The caller makes it.
func (a *Archive) ConversationDir(channel string) string { return a.folder(conversationsName, channel) }

func (a *Archive) folder(kind, id string) string {
	if id == "" || !isPlainID(id) {
		id = "_" + hex.EncodeToString([]byte(id[:min(len(id), 100)]))
	}
	return filepath.Join(a.dir, kind, id)
}

// PutFileText makes the messages that share a file, now or later, findable by
// the first mebibyte of its text.
func (a *Archive) PutFileText(ctx context.Context, fileID, text string) error {
	text = Scrub(strings.ToValidUTF8(text[:min(len(text), maxFileText)], ""))
	return a.update(ctx, func(x *index) error {
		if stored, err := x.fileText(x.db, []string{fileID}); err != nil || stored == text {
			return err
		}
		return x.commit([]entry{{kind: kindFileText, id: fileID, data: string(gjson.AppendJSONString(nil, text))}})
	})
}

// fileText joins the stored texts of files.
func (x *index) fileText(db querier, fileIDs []string) (string, error) {
	if len(fileIDs) == 0 {
		return "", nil
	}
	positions, err := collect(db, func(at *journal.Position) []any { return []any{&at.Frame, &at.Start} },
		`SELECT frame, start FROM file_texts WHERE file IN (SELECT value FROM json_each(?))`, jsonList(fileIDs))
	if err != nil {
		return "", err
	}
	texts := make([]string, len(positions))
	for i, at := range positions {
		line, err := x.log.Reader().Line(at)
		if err != nil {
			return "", err
		}
		texts[i] = gjson.Parse(decodeEntry(line, at).data).Str
	}
	return strings.Join(texts, "\n"), nil
}

// applyFileText returns the messages that must be indexed again.
func (x *index) applyFileText(tx *sql.Tx, e entry) ([]entry, error) {
	if _, err := tx.Exec(`INSERT OR REPLACE INTO file_texts VALUES (?, ?, ?)`, e.id, e.at.Frame, e.at.Start); err != nil {
		return nil, err
	}
	rows, err := selectRows(tx, noReplies+` FROM shares s CROSS JOIN messages m ON m.id = s.message WHERE s.file = ?`, e.id)
	if err != nil {
		return nil, err
	}
	return x.entries(rows)
}

// isPlainID reports whether an ID has only the characters that Slack's have.
func isPlainID(id string) bool {
	return !strings.ContainsFunc(id, func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '0' || r > '9') })
}
