package files

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // registers the decoder
	"image/jpeg"
	"image/png"
	"os"

	_ "golang.org/x/image/bmp" // registers the decoder
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/tiff" // registers the decoder
	_ "golang.org/x/image/webp" // registers the decoder
)

const (
	// longestEdge is about what models take in without scaling it down themselves.
	longestEdge   = 1568
	maxImageBytes = 1 << 20
	// maxPixels admits a phone's 50 megapixels, which take 200 MB to decode.
	maxPixels = 51_000_000
)

func (r *reading) image(ctx context.Context) error {
	_, done, err := r.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer done()
	content, err := os.ReadFile(r.Path)
	if err != nil {
		return err
	}
	header, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil || header.Width < 1 || header.Height < 1 {
		return r.cannotShow("it is damaged, or not an image")
	}
	if limit := pixelLimit(header, content); header.Width > limit/header.Height {
		return r.cannotShow("it has %d×%d pixels, and the limit for its kind is %d million", header.Width, header.Height, limit/1e6)
	}
	picture, _, err := image.Decode(bytes.NewReader(content))
	if err != nil {
		return r.cannotShow("it is damaged or in a form that is not supported (%v)", err)
	}
	r.Covers = fmt.Sprintf("%d×%d", header.Width, header.Height)
	turn, small := orientation(content, format), max(header.Width, header.Height) <= longestEdge
	if small && turn == 1 && len(content) <= maxImageBytes && (format == "png" || format == "jpeg" || format == "webp") {
		r.Image, r.ImageType = content, "image/"+format
		return nil
	}
	shown := upright(shrink(picture), turn)
	if !small {
		r.Covers += fmt.Sprintf(", shown at %d×%d", shown.Bounds().Dx(), shown.Bounds().Dy())
	}
	r.Image, r.ImageType, err = encodeImage(shown, format == "jpeg")
	return err
}

// pixelLimit is lower for the kinds that take more memory for each pixel.
func pixelLimit(header image.Config, content []byte) int {
	const progressiveJPEG = "\xff\xc2\x00\x11\x08"
	switch {
	case bytes.Contains(content, []byte(progressiveJPEG)), header.ColorModel == color.CMYKModel:
		return maxPixels / 3
	case header.ColorModel == color.RGBA64Model, header.ColorModel == color.NRGBA64Model:
		return maxPixels / 2
	}
	return maxPixels
}

// shrink halves step by step, which keeps small print legible at a fraction of a filter's time and memory.
func shrink(picture image.Image) image.Image {
	for {
		size := picture.Bounds().Size()
		edge := max(size.X, size.Y)
		if edge <= longestEdge {
			return picture
		}
		next := max(edge/2, longestEdge)
		smaller := image.NewRGBA(image.Rect(0, 0, max(1, size.X*next/edge), max(1, size.Y*next/edge)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), picture, picture.Bounds(), draw.Src, nil)
		picture = smaller
	}
}

// orientation reads the EXIF tag by which a phone says how it was held, from 1 (upright) to 8.
func orientation(content []byte, format string) int {
	_, exif, found := bytes.Cut(content[:min(len(content), 64<<10)], []byte("Exif\x00\x00"))
	tag := "\x01\x12\x00\x03\x00\x00\x00\x01\x00"
	if bytes.HasPrefix(exif, []byte("II")) {
		tag = "\x12\x01\x03\x00\x01\x00\x00\x00"
	}
	_, value, _ := bytes.Cut(exif, []byte(tag))
	if !found || format != "jpeg" || len(value) == 0 || value[0] < 1 || value[0] > 8 {
		return 1
	}
	return int(value[0])
}

// upright applies an orientation, which encoding the picture again would lose.
func upright(picture image.Image, orientation int) image.Image {
	if orientation == 1 {
		return picture
	}
	size := picture.Bounds().Size()
	w, h := float64(size.X), float64(size.Y)
	moves := [...]f64.Aff3{
		2: {-1, 0, w, 0, 1, 0}, 3: {-1, 0, w, 0, -1, h}, 4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0}, 6: {0, -1, h, 1, 0, 0}, 7: {0, -1, h, -1, 0, w}, 8: {0, 1, 0, -1, 0, w},
	}
	if orientation >= 5 {
		size.X, size.Y = size.Y, size.X
	}
	turned := image.NewRGBA(image.Rectangle{Max: size})
	draw.NearestNeighbor.Transform(turned, moves[orientation], picture, picture.Bounds(), draw.Src, nil)
	return turned
}

// encodeImage keeps a drawing or screenshot exact where that is small enough.
func encodeImage(picture image.Image, photo bool) (content []byte, mimeType string, err error) {
	var out bytes.Buffer
	if !photo {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= maxImageBytes {
			return out.Bytes(), "image/png", err
		}
	}
	onWhite := image.NewRGBA(picture.Bounds())
	draw.Draw(onWhite, onWhite.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(onWhite, onWhite.Bounds(), picture, picture.Bounds().Min, draw.Over)
	for quality := 85; ; quality -= 25 {
		out.Reset()
		if err := jpeg.Encode(&out, onWhite, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= maxImageBytes || quality <= 25 {
			return out.Bytes(), "image/jpeg", err
		}
	}
}
