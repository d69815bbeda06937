package markup

import (
	"fmt"
	"strings"
)

// reactions are the names that Slack has for the emoji that people react with most.
const reactions = "👍+1 👎-1 👀eyes ✅white_check_mark ✔heavy_check_mark ❌x 🎉tada ❤heart 🙏pray 🙌raised_hands 👏clap 🔥fire 🚀rocket " +
	"💯100 😄smile 😂joy 😊blush 🙂slightly_smiling_face 😅sweat_smile 😢cry 🤔thinking_face 👌ok_hand 👋wave 💪muscle ⚠warning " +
	"❓question ❗exclamation ⭐star ✨sparkles 🐛bug 💡bulb 📌pushpin 📝memo ⏳hourglass_flowing_sand 🚨rotating_light 🤖robot_face ➕heavy_plus_sign"

// EmojiName returns Slack's name for a common emoji character, or "".
func EmojiName(emoji string) string {
	tone := ""
	if last := lastRune(emoji); '🏻' <= last && last <= '🏿' {
		emoji, tone = strings.TrimSuffix(emoji, string(last)), fmt.Sprint("::skin-tone-", last-'🏻'+2)
	}
	for entry := range strings.FieldsSeq(reactions) {
		if char := string(firstRune(entry)); char == strings.TrimSuffix(emoji, "\ufe0f") {
			return entry[len(char):] + tone
		}
	}
	return ""
}
