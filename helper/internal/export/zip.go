package export

import (
	"archive/zip"
	"bufio"
	"cmp"
	"hash/crc32"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
)

// zipEntry is what reading a file of a ZIP takes. A large export has hundreds
// of thousands, and a zip.File for each would be most of an import's memory.
type zipEntry struct {
	offset, packedSize, size int64
	checksum                 uint32
	method                   uint16
}

// zipSource reads one file at a time. Most files are smaller than an inflater, so there is only one.
type zipSource struct {
	*os.File
	buffered *bufio.Reader
	inflater io.ReadCloser
}

func zipFiles(packed io.ReaderAt, size int64, name string) ([]file, error) {
	directory, err := zip.NewReader(packed, size)
	if err != nil {
		return nil, invalid("%s is not a ZIP file, or is cut short", name).Then("download it again, or " + whatToGive)
	}
	const unpack, encrypted = "unpack it and import the folder", 1
	files := make([]file, 0, len(directory.File))
	room := uint64(maxFileBytes + maxExpansion*size)
	for _, entry := range directory.File {
		switch {
		case entry.UncompressedSize64 > room:
			return nil, invalid("the ZIP unpacks to more than %d times its size", maxExpansion).Then("if you trust it, " + unpack)
		case entry.Flags&encrypted != 0:
			return nil, invalid("the ZIP has a password").Then(unpack)
		case entry.Method != zip.Store && entry.Method != zip.Deflate:
			return nil, invalid("the ZIP uses a compression other than Deflate").Then(unpack)
		}
		room -= entry.UncompressedSize64
		offset, _ := entry.DataOffset() // a wrong offset fails the checksum, and only that file is lost
		// Windows has written names with backslashes.
		if name := strings.ReplaceAll(entry.Name, `\`, "/"); !strings.HasSuffix(name, "/") {
			files = append(files, file{strings.TrimLeft(path.Clean(name), "/"),
				zipEntry{offset, int64(entry.CompressedSize64), int64(entry.UncompressedSize64), entry.CRC32, entry.Method}})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Compare(a.name, b.name) })
	return files, nil
}

// read fills content, which has the entry's size.
func (z *zipSource) read(entry zipEntry, content []byte) error {
	z.buffered.Reset(io.NewSectionReader(z.File, entry.offset, entry.packedSize))
	var source io.Reader = z.buffered
	if entry.method == zip.Deflate {
		_ = z.inflater.(flate.Resetter).Reset(z.buffered, nil) // fails only for a dictionary
		source = z.inflater
	}
	if _, err := io.ReadFull(source, content); err != nil {
		return err
	}
	if crc32.ChecksumIEEE(content) != entry.checksum {
		return zip.ErrChecksum
	}
	return nil
}
