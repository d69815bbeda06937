package files_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"

	"slackhand/helper/fault"
)

// picture is white, with its upper left quarter black.
func picture(width, height int) image.Image {
	made := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(made, made.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(made, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return made
}

func encoded(made image.Image) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, made)
	return out.Bytes()
}

func (o *office) shown(name string, content []byte) (image.Image, string) {
	file := o.read(o.share(name, content))
	shown, format, err := image.Decode(bytes.NewReader(file.Image))
	equal(o.t, []any{"image/" + format, err}, []any{file.ImageType, nil})
	return shown, format
}

func TestImages(t *testing.T) {
	o := newOffice(t)
	small := encoded(picture(40, 20))
	equal(t, o.read(o.share("misnamed.dat", small)).Image, small)

	shown, format := o.shown("wide.png", encoded(picture(4000, 100)))
	equal(t, []any{shown.Bounds().Size(), format}, []any{image.Pt(1568, 39), "png"})

	var animation bytes.Buffer
	equal(t, gif.Encode(&animation, picture(8, 8), nil), nil)
	_, format = o.shown("a.gif", animation.Bytes())
	equal(t, format, "png")
}

func TestPhotosAreTurnedUpright(t *testing.T) {
	o := newOffice(t)
	var photo bytes.Buffer
	equal(t, jpeg.Encode(&photo, picture(64, 32), nil), nil)
	for orientation, black := range map[byte]image.Point{2: {48, 8}, 3: {48, 24}, 4: {16, 24}, 5: {8, 16}, 6: {24, 16}, 7: {24, 48}, 8: {8, 48}} {
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string([]byte{orientation}) + "\x00\x00\x00\x00\x00\x00"
		shown, _ := o.shown("photo.jpg", slices.Insert(slices.Clone(photo.Bytes()), 2, []byte(exif)...))
		if gray := color.GrayModel.Convert(shown.At(black.X, black.Y)).(color.Gray); !black.In(shown.Bounds()) || gray.Y > 30 {
			t.Errorf("orientation %d: %v of %v is %v", orientation, black, shown.Bounds(), gray)
		}
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	o := newOffice(t)
	whole := encoded(picture(200, 200))
	o.refused(o.share("cut.png", whole[:len(whole)/2]), fault.Invalid, "damaged")
	o.refused(o.share("words.jpg", []byte("not a picture")), fault.Invalid, "damaged")

	binary.BigEndian.PutUint32(whole[16:], 100_000)
	binary.BigEndian.PutUint32(whole[20:], 100_000)
	binary.BigEndian.PutUint32(whole[29:], crc32.ChecksumIEEE(whole[12:29]))
	o.refused(o.share("vast.png", whole), fault.Invalid, "100000×100000 pixels")
}
