package archive

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-sqlite3"

	"slackhand/helper/internal/archive/journal"
	"slackhand/helper/internal/config"
)

// indexLayout must grow with every change to the schema or to the terms that a
// message gives. An index of another layout is built again.
const indexLayout = 7

// BatchBytes is how much JSON a bulk load should store at a time: enough to be
// fast, and little enough for memory and for other writers to get their turn.
const BatchBytes = 16 << 20

// Bulk keeps the goroutine of a bulk load on one thread until it calls done. The C
// allocator has a pool for each thread, and every pool would grow to hold a batch.
func Bulk() (done func()) {
	runtime.LockOSThread()
	return runtime.UnlockOSThread
}

//go:embed schema.sql
var schema string

var errBrokenIndex = errors.New("the index does not fit the log")

// index is a database together with the log that it describes. Its queries are
// short and take no context, which would cost the driver a goroutine a row.
type index struct {
	dir     string
	log     *journal.Log
	db      *sql.DB
	logFile fs.FileInfo
	dbName  string

	knownWords wordSet // for the holder of the write lock
}

// progress is how far the index has read its log.
type progress struct {
	position int64
	built    bool  // false until it first reaches the end
	lost     int64 // bytes, to damage up to position
}

func openIndex(dir string) (*index, error) {
	log, err := journal.Open(filepath.Join(dir, logName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errBrokenIndex
	} else if err != nil {
		return nil, err
	}
	x := &index{dir: dir, log: log}
	if x.logFile, err = log.Stat(); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	x.dbName, _ = os.Readlink(filepath.Join(dir, indexName))
	if _, same := x.onDisk(); !same {
		return nil, errors.Join(errBrokenIndex, log.Close())
	}
	x.db = openDatabase(filepath.Join(dir, x.dbName))
	return x, nil
}

func openDatabase(path string) *sql.DB {
	const options = "?mode=rw&_busy_timeout=30000&_txlock=immediate&_mutex=no&_cache_size=-16000&_stmt_cache_size=32"
	// Opening connects to nothing yet, and fails only for an unknown driver.
	db, _ := sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+options)
	return db
}

func (x *index) close() error { return errors.Join(x.db.Close(), x.log.Close()) }

// onDisk reports whether the folder still holds these files, and the log's size.
func (x *index) onDisk() (logSize int64, same bool) {
	link := filepath.Join(x.dir, indexName)
	dbName, linkErr := os.Readlink(link)
	_, dbErr := os.Stat(link)
	logFile, logErr := os.Stat(filepath.Join(x.dir, logName))
	if cmp.Or(linkErr, dbErr, logErr) != nil {
		return 0, false
	}
	return logFile.Size(), dbName == x.dbName && os.SameFile(logFile, x.logFile)
}

func (x *index) progress() (at progress, err error) {
	err = x.db.QueryRow(`SELECT position, built, lost FROM progress WHERE log = ? AND layout = ?`, x.log.ID, indexLayout).
		Scan(&at.position, &at.built, &at.lost)
	if failure, _ := errors.AsType[sqlite3.Error](err); errors.Is(err, sql.ErrNoRows) || failure.Code == sqlite3.ErrError {
		err = errBrokenIndex // of another log, or with other tables
	}
	return at, err
}

// isLost reports whether a query failed because the index is broken or has been
// replaced. Damage can cause nearly any error, so an odd one prompts a check.
func (x *index) isLost(err error) bool {
	if _, same := x.onDisk(); !same || isBroken(err) {
		return true
	}
	odd := []sqlite3.ErrNo{sqlite3.ErrError, sqlite3.ErrTooBig, sqlite3.ErrConstraint, sqlite3.ErrMismatch, sqlite3.ErrNomem}
	failure, _ := errors.AsType[sqlite3.Error](err)
	return slices.Contains(odd, failure.Code) && !x.isSound()
}

// isSound reads the whole database, and compares its tables with the schema.
func (x *index) isSound() bool {
	verdict, _, err := first(column[string](x.db, `PRAGMA integrity_check(1)`))
	if err != nil || verdict != "ok" {
		return false
	}
	definitions, err := column[string](x.db, `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND tbl_name NOT GLOB 'postings_*'`)
	return err == nil && len(definitions) == strings.Count(schema, "\nCREATE ") &&
		!slices.ContainsFunc(definitions, func(definition string) bool { return !strings.Contains(schema, definition) })
}

func isBroken(err error) bool {
	failure, _ := errors.AsType[sqlite3.Error](err)
	return failure.Code == sqlite3.ErrCorrupt || failure.Code == sqlite3.ErrNotADB ||
		errors.Is(err, errBrokenIndex) || errors.Is(err, journal.ErrDamaged)
}

// resetIndex puts an empty index in the old one's place. Each index has a name
// of its own, to which indexName links, because a process that still has the old
// one open finds SQLite's side files by name.
func resetIndex(dir string) error {
	logPath := filepath.Join(dir, logName)
	if _, err := os.Stat(logPath); errors.Is(err, fs.ErrNotExist) {
		if err := journal.Replace(logPath, func(func([]journal.Line) error) error { return nil }); err != nil {
			return err
		}
	}
	log, err := journal.Open(logPath)
	if err != nil {
		return err
	}
	defer log.Close()
	if err := removeIndex(dir); err != nil {
		return err
	}
	name := "index-" + strings.ToLower(rand.Text()[:10]) + ".db"
	if err := os.WriteFile(filepath.Join(dir, name), nil, config.FileMode); err != nil {
		return err
	}
	db := openDatabase(filepath.Join(dir, name))
	_, err = db.Exec(schema, log.ID, indexLayout)
	if err = errors.Join(err, db.Close()); err != nil {
		return err
	}
	return os.Symlink(name, filepath.Join(dir, indexName))
}

func removeIndex(dir string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "index") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	return err
}

// querier is a database or a transaction.
type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// collect runs a query and reads each row into the fields that columns lists.
func collect[T any](db querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	var one T
	into := columns(&one)
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, fmt.Errorf("%w: %w", errBrokenIndex, err)
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

// column is collect for a query of one column.
func column[T any](db querier, query string, args ...any) ([]T, error) {
	return collect(db, func(value *T) []any { return []any{value} }, query, args...)
}

// jsonList gives a list of any length to a query, which reads it with json_each.
func jsonList[T string | int64](values []T) string {
	text, _ := json.Marshal(values)
	return string(text)
}

// transact runs change in one transaction.
func (x *index) transact(change func(*sql.Tx) error) error {
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite has often rolled back already
		return err
	}
	return tx.Commit()
}
