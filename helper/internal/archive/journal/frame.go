package journal

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// frameTarget weighs the log's size against the cost of reading one line.
	frameTarget = 32 << 10
	// maxFrame keeps damaged sizes from asking for much memory.
	maxFrame = 64 << 20

	blockHeaderSize, checksumSize = 3, 4
	repeatBlock                   = 1 // a block of one byte, whatever its size says
	frameMagic                    = "\x28\xb5\x2f\xfd"
)

// ErrDamaged says that bytes of the log are not a whole frame with a right checksum.
var ErrDamaged = errors.New("the archive's log is damaged")

// Neither constructor fails with constant options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(4*frameTarget))
		return encoder
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxFrame))
		return decoder
	})
	buffers = sync.Pool{New: func() any { return new(scratch) }}
)

type scratch struct{ packed, text []byte }

// Frame is whole lines that were compressed together.
type Frame struct {
	Offset, End int64
	Text        string
}

// Lines yields each line with its position.
func (f Frame) Lines() iter.Seq2[Position, string] {
	return func(yield func(Position, string) bool) {
		at := Position{Frame: f.Offset}
		for line := range strings.Lines(f.Text) {
			if !yield(at, strings.TrimSuffix(line, "\n")) {
				return
			}
			at.Start += len(line)
		}
	}
}

// pack compresses lines into frames that will lie at offset.
func pack(lines []Line, offset int64) (frames []byte, positions []Position) {
	positions = make([]Position, len(lines))
	var text []byte
	for i, line := range lines {
		positions[i] = Position{offset + int64(len(frames)), len(text)}
		text = append(line(text), '\n')
		if i == len(lines)-1 || len(text) >= frameTarget {
			frames, text = encoder().EncodeAll(text, frames), text[:0]
		}
	}
	return frames, positions
}

// Next returns the first whole frame at or after offset, or io.EOF. Bytes that
// it passes over are damage; bytes left at io.EOF are a torn tail.
func (l *Log) Next(offset int64) (Frame, error) {
	var damagedEnd int64
	for {
		frame, err := l.frameAt(offset)
		if !errors.Is(err, ErrDamaged) {
			return frame, err
		}
		damagedEnd = max(damagedEnd, frame.End)
		offset, err = l.findMagic(offset + 1)
		if errors.Is(err, io.EOF) && damagedEnd > 0 {
			// A last frame of full length was once written whole, and so is no torn tail.
			return Frame{Offset: damagedEnd, End: damagedEnd}, nil
		} else if err != nil {
			return Frame{}, err
		}
	}
}

func (l *Log) findMagic(offset int64) (int64, error) {
	chunk := make([]byte, frameTarget)
	for {
		count, err := l.file.ReadAt(chunk, offset)
		if at := bytes.Index(chunk[:count], []byte(frameMagic)); at >= 0 {
			return offset + int64(at), nil
		}
		if err != nil {
			return 0, err
		}
		offset += int64(count - len(frameMagic))
	}
}

func (l *Log) frameAt(offset int64) (Frame, error) {
	buffer, _ := buffers.Get().(*scratch)
	defer buffers.Put(buffer)
	for want := frameTarget / 2; want <= maxFrame && offset >= 0; want *= 4 {
		buffer.packed = slices.Grow(buffer.packed[:0], want)[:want]
		count, err := l.file.ReadAt(buffer.packed, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return Frame{}, err
		}
		size, isFrame := frameSize(buffer.packed[:count])
		if !isFrame || size > count && count < want {
			break
		}
		if size > count {
			continue
		}
		if buffer.text, err = decoder().DecodeAll(buffer.packed[:size], buffer.text[:0]); err != nil {
			return Frame{End: offset + int64(size)}, ErrDamaged
		}
		return Frame{offset, offset + int64(size), string(buffer.text)}, nil
	}
	return Frame{}, ErrDamaged
}

// frameSize walks the block headers of the frame that data begins with. A size
// beyond data means that more must be read.
func frameSize(data []byte) (size int, isFrame bool) {
	var header zstd.Header
	if header.Decode(data) != nil || !header.HasCheckSum {
		return 0, false
	}
	size = header.HeaderSize
	for size+blockHeaderSize <= len(data) {
		block := int(data[size]) | int(data[size+1])<<8 | int(data[size+2])<<16
		length := block >> 3
		if block>>1&3 == repeatBlock {
			length = 1
		}
		size += blockHeaderSize + length
		if last := block&1 == 1; last {
			return size + checksumSize, true
		}
	}
	return size + blockHeaderSize, true
}
