//go:build sqlite_fts5 || fts5

package archive

const hasFTS5 = true
