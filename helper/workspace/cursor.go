package workspace

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"time"

	"slackhand/helper/fault"
	"slackhand/helper/internal/config"
	"slackhand/helper/message"
)

const (
	// maxCursorBytes is the longest cursor that is handed out. An agent pays for
	// each byte twice, so a longer one stays in the cache under a short name.
	maxCursorBytes = 160
	keptPrefix     = "k"
	keptLifetime   = 7 * 24 * time.Hour
)

var errForeignCursor = fault.New(fault.Invalid, "the cursor is not one that this request returned in the last week").
	Then("repeat the request unchanged with the whole cursor, or start again without it")

// operationOn extends an operation's letter by what was asked, so that a cursor does not serve another question.
func operationOn(letter string, question ...string) string {
	words := strings.Fields(strings.ToLower(strings.Join(question, " ")))
	return fmt.Sprintf("%s%03x", letter, crc32.ChecksumIEEE([]byte(strings.Join(words, " ")))&0xfff)
}

// encodeCursor writes an operation's letter and its position as JSON, which holds no text and no secret.
func encodeCursor(operation string, position any) string {
	encoded, _ := json.Marshal(position) // positions are plain structs
	return operation + base64.RawURLEncoding.EncodeToString(encoded)
}

// decodeCursor leaves position alone for an empty cursor.
func decodeCursor(operation, cursor string, position any) error {
	if cursor = message.Trim(cursor); cursor == "" {
		return nil
	}
	encoded, ours := strings.CutPrefix(cursor, operation)
	decoded, err := base64.RawURLEncoding.DecodeString(encoded)
	if !ours || err != nil || json.Unmarshal(decoded, position) != nil {
		return errForeignCursor
	}
	return nil
}

// issueCursor is encodeCursor for a position that can grow long. Where the cache cannot be written, the cursor does too.
func (c *Client) issueCursor(operation string, position any) string {
	cursor := encodeCursor(operation, position)
	if len(cursor) <= maxCursorBytes {
		return cursor
	}
	sum := sha256.Sum256([]byte(cursor))
	name := keptPrefix + hex.EncodeToString(sum[:7])
	if sum[0]%16 == 0 { // now and then is enough
		c.dropOldCursors()
	}
	if os.MkdirAll(c.keptCursors(), config.DirMode) != nil || os.WriteFile(filepath.Join(c.keptCursors(), name), []byte(cursor), config.FileMode) != nil {
		return cursor
	}
	return name
}

// redeemCursor is the inverse of issueCursor.
func (c *Client) redeemCursor(operation, cursor string, position any) error {
	if name := message.Trim(cursor); strings.HasPrefix(name, keptPrefix) {
		kept, err := os.ReadFile(filepath.Join(c.keptCursors(), filepath.Base(name)))
		if cursor = string(kept); err != nil || cursor == "" {
			return errForeignCursor
		}
	}
	return decodeCursor(operation, cursor, position)
}

func (c *Client) keptCursors() string { return filepath.Join(c.teams.Paths.Cache, "cursors") }

// dropOldCursors leaves whatever it fails on to the next time.
func (c *Client) dropOldCursors() {
	entries, _ := os.ReadDir(c.keptCursors())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptLifetime {
			_ = os.Remove(filepath.Join(c.keptCursors(), entry.Name()))
		}
	}
}

// listCursor is a place in one of the pages that Slack gives.
type listCursor struct {
	Page string `json:"p,omitempty"`
	Skip uint   `json:"s,omitempty"`
}

// pageOf returns the items that fit from the cursor on, and the cursor after
// them, which is zero at the end. The items are one of Slack's pages, and next is the one after.
func pageOf[T any](items []T, cursor listCursor, next string, space room, size func(T) int) ([]T, listCursor) {
	items = append([]T{}, items[min(cursor.Skip, uint(len(items))):]...)
	for i, item := range items {
		if !space.take(1, size(item)) && i > 0 {
			return items[:i], listCursor{cursor.Page, cursor.Skip + uint(i)}
		}
	}
	return items, listCursor{Page: next}
}

func (c *Client) issueListCursor(operation string, next listCursor) string {
	if next == (listCursor{}) {
		return ""
	}
	return c.issueCursor(operation, next)
}
