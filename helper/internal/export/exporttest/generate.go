// Package exporttest makes Slack exports of any size, for tests and benchmarks.
//
// Words, channels and authors are as unevenly used as in real workspaces. Two in
// five messages are replies, one in twenty is an alert with its text in an
// attachment, and one in thirty is in Japanese.
package exporttest

import (
	"archive/zip"
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/flate"

	"slackhand/helper/message"
)

// The shape of every generated workspace.
const (
	Team     = "T0GENERATE"
	Channels = 200
	People   = 500
	// Rare is in about one message of ten thousand.
	Rare = "zeppelin"

	days           = 1095
	vocabularySize = 60_000
)

// Start is when the first day begins.
var Start = time.Date(2023, 1, 1, 0, 0, 0, 0, time.UTC)

// The most used words come first.
const (
	english = `the to and a of it is i in we that for you on this be not with have are but can so if was will do
		at just as or they there from what an all up my when think should about get one now would no then some out
		deploy build error test release fix issue server review merge cache queue deployed timeout rollback deploying`
	japanese = `の は を に が です します 設定 確認 障害 対応 しました お願い 本番 環境 サーバー リリース テスト 補完 問題 、 。`
)

// ChannelID names the channels from the busiest on.
func ChannelID(rank int) string { return fmt.Sprintf("C%010d", rank) }

// PersonID names the people from the most talkative on.
func PersonID(rank int) string { return fmt.Sprintf("U%010d", rank) }

// Generate writes a ZIP with so many messages. The same seed gives the same ones.
func Generate(path string, messages int, seed uint64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewWriter(file)
	out := zip.NewWriter(buffered)
	deflater, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	out.RegisterCompressor(zip.Deflate, func(packed io.Writer) (io.WriteCloser, error) {
		deflater.Reset(packed)
		return deflater, nil
	})
	for name, content := range newGenerator(seed).files(messages) {
		entry, err := out.Create(name)
		if err != nil {
			return err
		}
		if err := encode(entry, content); err != nil {
			return err
		}
	}
	return errors.Join(out.Close(), buffered.Flush(), file.Close())
}

type object = map[string]any

type generator struct {
	*rand.Rand
	words, japanese           []string
	word, channel, person, ja *rand.Zipf
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), words: strings.Fields(english), japanese: strings.Fields(japanese)}
	const consonants, vowels = "bcdfghklmnprstvw", "aeiou"
	for len(g.words) < vocabularySize {
		var word []byte
		for range 2 + g.IntN(3) {
			word = append(word, consonants[g.IntN(len(consonants))], vowels[g.IntN(len(vowels))])
		}
		g.words = append(g.words, string(word))
	}
	g.words[9000] = Rare
	skewed := func(count int) *rand.Zipf { return rand.NewZipf(g.Rand, 1.05, 2, uint64(count-1)) }
	g.word, g.channel, g.person, g.ja = skewed(vocabularySize), skewed(Channels), skewed(People), skewed(len(g.japanese))
	return g
}

func (g *generator) files(messages int) iter.Seq2[string, []object] {
	return func(yield func(string, []object) bool) {
		var people, channels []object
		for rank := range People {
			people = append(people, object{"id": PersonID(rank), "team_id": Team, "name": handle(rank), "profile": profile(rank)})
		}
		for rank := range Channels {
			channels = append(channels, object{"id": ChannelID(rank), "name": fmt.Sprint("channel-", rank), "created": Start.Unix()})
		}
		if !yield("users.json", people) || !yield("channels.json", channels) {
			return
		}
		for day := range days {
			begin := Start.AddDate(0, 0, day)
			for rank, posts := range g.day(message.At(begin), messages*(day+1)/days-messages*day/days) {
				if len(posts) > 0 && !yield(fmt.Sprintf("channel-%d/%s.json", rank, begin.Format(time.DateOnly)), posts) {
					return
				}
			}
		}
	}
}

func handle(rank int) string { return fmt.Sprint("person", rank) }

func profile(rank int) object {
	return object{"name": handle(rank), "display_name": handle(rank), "real_name": fmt.Sprint("Sample Person ", rank), "team": Team, "is_restricted": false}
}

// day returns each channel's messages.
func (g *generator) day(begin message.TS, count int) [][]object {
	posts := make([][]object, Channels)
	slot := 24 * time.Hour.Microseconds() / int64(max(count, 1))
	for i := range int64(count) {
		rank, ts := g.channel.Uint64(), (begin + message.TS(i*slot+g.Int64N(slot))).String()
		post := g.post(ts)
		if earlier := posts[rank]; len(earlier) > 0 && g.Float64() < 0.45 {
			root := earlier[len(earlier)-1-g.IntN(min(len(earlier), 3))]
			if at := slices.IndexFunc(earlier, func(other object) bool { return other["ts"] == root["thread_ts"] }); at >= 0 {
				root = earlier[at]
			}
			replies, _ := root["replies"].([]object)
			root["replies"] = append(replies, object{"user": post["user"], "ts": ts})
			root["thread_ts"], post["thread_ts"] = root["ts"], root["ts"]
			root["reply_count"], root["latest_reply"] = len(replies)+1, ts
		}
		posts[rank] = append(posts[rank], post)
	}
	return posts
}

func (g *generator) sentence() string {
	words, pick, space := g.words, g.word, " "
	if g.IntN(30) == 0 {
		words, pick, space = g.japanese, g.ja, ""
	}
	chosen := make([]string, min(1+int(math.Exp(2.6+0.9*g.NormFloat64())), 400))
	for i := range chosen {
		chosen[i] = words[pick.Uint64()]
	}
	return strings.Join(chosen, space)
}

func (g *generator) post(ts string) object {
	text := g.sentence()
	if g.IntN(20) == 0 {
		return object{"type": "message", "ts": ts, "subtype": "bot_message", "bot_id": "B0MONITOR0", "username": "monitor", "text": "",
			"attachments": []object{{"id": 1, "color": "cc3333", "title": "Check failed", "text": text}}}
	}
	leaves := []object{{"type": "text", "text": text}}
	if g.IntN(7) == 0 {
		other := PersonID(g.IntN(People))
		text, leaves = text+" <@"+other+">", append(leaves, object{"type": "text", "text": " "}, object{"type": "user", "user_id": other})
	}
	if g.IntN(12) == 0 {
		link := fmt.Sprint("https://example.com/tracker/issues/", g.IntN(10_000))
		text, leaves = text+" <"+link+">", append(leaves, object{"type": "text", "text": " "}, object{"type": "link", "url": link})
	}
	author := int(g.person.Uint64())
	id := fmt.Sprintf("%016x%016x", g.Uint64(), g.Uint64())
	post := object{
		"type": "message", "ts": ts, "user": PersonID(author), "text": text, "user_profile": profile(author),
		"team": Team, "user_team": Team, "source_team": Team,
		"client_msg_id": strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:]}, "-"),
		"blocks": []object{{"type": "rich_text", "block_id": fmt.Sprintf("%05x", g.IntN(1<<20)),
			"elements": []object{{"type": "rich_text_section", "elements": leaves}}}},
	}
	if g.IntN(8) == 0 {
		post["reactions"] = []object{{"name": "eyes", "count": 1, "users": []string{PersonID(g.IntN(People))}}}
	}
	return post
}

func encode(out io.Writer, list []object) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(list)
}
