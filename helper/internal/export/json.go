package export

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"unicode/utf8"

	"slackhand/helper/internal/archive"
	"slackhand/helper/internal/plaintext"
)

var (
	errTooLarge = fmt.Errorf("larger than %d MiB", maxFileBytes>>20)
	errNotList  = errors.New("not a JSON list")
	errCutShort = errors.New("the JSON is cut short")
)

// read returns a file as UTF-8, in a buffer that the next call uses again.
func (e *Export) read(f file) (content []byte, err error) {
	size := f.zipped.size
	if e.zip == nil {
		info, err := fs.Stat(e.folder, f.name)
		if err != nil {
			return nil, err
		}
		size = info.Size()
	}
	switch {
	case size > maxFileBytes:
		return nil, errTooLarge
	case e.zip == nil:
		content, err = fs.ReadFile(e.folder, f.name)
	default:
		e.buffer = slices.Grow(e.buffer[:0], int(size))[:size]
		content, err = e.buffer, e.zip.read(f.zipped, e.buffer)
	}
	if len(content) > 0 && content[0] >= utf8.RuneSelf { // a byte order mark
		content = []byte(plaintext.Decode(content))
	}
	return content, err
}

// objects yields the items of a file's JSON list, without white space and
// secrets. An error stands for one bad item, or comes last. An empty file is an empty list.
func (e *Export) objects(f file) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		data, err := e.read(f)
		if data = bytes.TrimSpace(data); err == nil && len(data) > 0 && data[0] != '[' {
			err = errNotList
		}
		if err != nil {
			yield("", err)
			return
		}
		for len(data) > 0 && data[0] != ']' {
			item, depth, rest := cutItem(data[1:])
			if data = rest; len(rest) == 0 {
				yield("", errCutShort)
			} else if len(item) > 0 && !yield(checked(item, depth)) {
				return
			}
		}
		if len(data) > 1 {
			yield("", errors.New("there is more after the JSON list"))
		}
	}
}

func checked(item []byte, depth int) (string, error) {
	if depth > maxNesting {
		return "", fmt.Errorf("an item is nested more than %d deep", maxNesting)
	}
	return archive.Storable(string(item[:min(len(item), archive.MaxMessageBytes+1)]))
}

// cutItem reads up to the comma or bracket that ends an item of a list, with
// which rest begins. It squeezes the white space out in place.
func cutItem(data []byte) (item []byte, deepest int, rest []byte) {
	item = data[:0]
	for at, depth := 0, 0; at < len(data); at++ {
		switch data[at] {
		case ' ', '\n', '\r', '\t':
			continue
		case '"':
			end := stringEnd(data, at)
			item, at = append(item, data[at:end]...), end-1
			continue
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case ',', '}', ']':
			if depth == 0 {
				return item, deepest, data[at:]
			} else if data[at] != ',' {
				depth--
			}
		}
		item = append(item, data[at])
	}
	return item, deepest, nil
}

// stringEnd returns the offset after the string that begins at start.
func stringEnd(data []byte, start int) int {
	for at := start + 1; ; {
		length := bytes.IndexByte(data[at:], '"')
		if length < 0 {
			return len(data)
		}
		before := data[at : at+length]
		if at += length + 1; (len(before)-len(bytes.TrimRight(before, `\`)))%2 == 0 {
			return at
		}
	}
}
