package terms

import (
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	long := strings.Repeat("x", maxBytes)
	for text, want := range map[string]string{
		"plain words, and More":            "plain words and more",
		"foo-bar_baz 10.0.0.1 don't":       "foo bar baz 10 0 0 1 don t",
		"c++ g++14 C# a#b n++ count++":     "c++ g++ 14 c# a b n++ count",
		"Ünï cafe\u0301 Łódź ﬁn İ ΟΔΌΣ Ё":  "uni cafe lodz fin i οδοσ е",
		"soft\u00adhyphen zero\u200bwidth": "softhyphen zero width",
		"vim設定する。次":                        "vim 設定 定す する る 次",
		"ｻｰﾊﾞ サーハ\u3099":                   "サー ーバ バ サー ーバ バ",
		"5€ ❤️ok \xff":                     "5 € ❤ ok",
		long + "yz " + long + "yz":         long + " " + long,
	} {
		var got []string
		for term := range Scan(text) {
			got = append(got, term.Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestStem(t *testing.T) {
	for word, want := range map[string]string{"deployed": "deploy", "running": "run", "ec2s": "ec2s", "сервера": "сервера"} {
		if got := Stem(word); got != want {
			t.Errorf("%s: got %s, want %s", word, got, want)
		}
	}
}
