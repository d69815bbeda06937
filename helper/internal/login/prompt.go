package login

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

const pasteHelp = `Paste one of these, then press Enter. What you paste stays hidden.
  - a request to /api/ from Slack in your browser (developer tools, Network, Copy as cURL)
  - the xoxc token and the cookie named d (xoxd-…)
  - the cookie named d and your workspace's address, such as acme.slack.com
  - an xoxp or xoxb token
`

// Prompt reads from a terminal in raw mode until a line ends and the text is
// enough for Paste, or until Ctrl-D. In between it says what is still missing.
func (f Flow) Prompt(keyboard io.Reader, screen io.Writer) (string, error) {
	const interrupt, endOfInput, backspace = 3, 4, 127
	say := func(text string) { _, _ = fmt.Fprint(screen, strings.ReplaceAll(text, "\n", "\r\n")) }
	say(pasteHelp)

	var text []byte
	for chunk := make([]byte, 1<<16); len(text) <= account.MaxTextBytes; {
		n, err := keyboard.Read(chunk)
		for _, key := range chunk[:n] {
			switch key {
			case interrupt:
				return "", fault.New(fault.Unavailable, "the sign-in was cancelled")
			case endOfInput:
				return string(text), nil
			case backspace, '\b':
				text = text[:max(len(text)-1, 0)]
			case '\r':
				text = append(text, '\n')
			default:
				text = append(text, key)
			}
		}
		if err != nil {
			break
		}
		// A paste arrives in bursts. Its own line ends lie inside them, or follow a shell's \ or ^.
		if line, ended := bytes.CutSuffix(text, []byte("\n")); !ended || len(bytes.TrimRight(line, `\^`)) < len(line) {
			continue
		}
		_, lack := f.find(string(text))
		if lack == nil {
			break
		}
		say(lack.Error() + ".\n")
	}
	return string(text), nil
}
