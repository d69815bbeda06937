package main

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"

	"slackhand/helper/internal/export"
	"slackhand/helper/internal/markup"
)

// The baseline is what one would write first: a table of messages with an
// index, and FTS5 with a stock tokenizer, ordered by rank and paged by offset.
const (
	plainName   = "plain"
	plainSchema = `
		CREATE TABLE messages (channel TEXT, ts INTEGER, thread INTEGER, user TEXT, text TEXT, raw TEXT);
		CREATE INDEX by_time ON messages (channel, ts);
		CREATE INDEX by_thread ON messages (channel, thread, ts);
		CREATE VIRTUAL TABLE words USING fts5 (text, content = messages, tokenize = 'porter unicode61');`
)

func openPlain(dir string) (*sql.DB, error) {
	if err := os.MkdirAll(filepath.Join(dir, plainName), 0o700); err != nil {
		return nil, err
	}
	return sql.Open("sqlite3", filepath.Join(dir, plainName, "plain.db"))
}

func buildPlain(_ context.Context, zipped, dir string) error {
	source, err := export.Open(zipped)
	if err != nil {
		return err
	}
	defer source.Close()
	db, err := openPlain(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if _, err := tx.Exec(plainSchema); err != nil {
		return err
	}
	insert, err := tx.Prepare(`INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	for record := range source.Records() {
		if _, err := insert.Exec(record.Channel, record.TS, record.ThreadTS, record.User, markup.ForSearch(record.Raw).Text, record.Raw); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(`INSERT INTO words (words) VALUES ('rebuild')`); err != nil {
		return err
	}
	return tx.Commit()
}

// ranked is the baseline of a search. The rest follows its WHERE.
func ranked(match, rest string) string {
	return `SELECT raw FROM words JOIN messages m ON m.rowid = words.rowid WHERE words MATCH '` + match + `' ` + rest + ` ORDER BY rank LIMIT 20`
}

// scanned is the baseline of what FTS5 cannot express.
func scanned(where string) string {
	return `SELECT raw FROM messages WHERE ` + where + ` ORDER BY ts DESC LIMIT 20`
}

func drain(db *sql.DB, query string) (count int, err error) {
	rows, err := db.Query(query)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for ; rows.Next(); count++ {
		var raw string
		if err := rows.Scan(&raw); err != nil {
			return 0, err
		}
	}
	return count, rows.Err()
}
