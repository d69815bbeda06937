package slack

import (
	"bufio"
	"context"
	"io"
	"net/http"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

// Download fetches a file's url_private, with the login's own secrets masked. The response has
// status 200, and the caller closes its body. A sign-in page in the file's place is fault.AuthFailed.
func (c *Client) Download(ctx context.Context, address string) (*http.Response, error) {
	ctx, cancel := Bounded(ctx)
	const what = "the download"
	var response *http.Response
	var secrets account.Credentials
	err := c.besideAPI(ctx, what, "check that you can open the file in Slack, and that an OAuth login has the scope files:read", func(login account.Account) (err error) {
		secrets = login.Credentials
		response, err = c.network.get(ctx, what, address, secrets) //nolint:bodyclose // the caller closes it
		return err
	})
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = &downloadBody{source: response.Body, buffer: bufio.NewReaderSize(response.Body, 64<<10), secrets: secrets, cancel: cancel}
	return response, nil
}

// downloadBody masks secrets, and keeps a download's deadline running until it is closed.
type downloadBody struct {
	source  io.Closer
	buffer  *bufio.Reader
	secrets account.Credentials
	cancel  context.CancelFunc

	masked int   // how much of the buffer may be handed on
	err    error // what follows that
}

func (b *downloadBody) Read(into []byte) (int, error) {
	const longestSecret = 4 << 10
	if b.masked == 0 && b.err == nil {
		var window []byte
		window, b.err = b.buffer.Peek(b.buffer.Size())
		b.secrets.Mask(window)
		b.masked = len(window)
		if b.err == nil {
			b.masked -= longestSecret // one may have begun there
		}
	}
	if b.masked == 0 {
		return 0, b.err
	}
	n, err := b.buffer.Read(into[:min(len(into), b.masked)])
	b.masked -= n
	return n, err
}

func (b *downloadBody) Close() error {
	defer b.cancel()
	return b.source.Close()
}

// Upload sends a file's bytes to the upload_url that Slack gave for it, which takes no credentials.
func (c *Client) Upload(ctx context.Context, address string, body io.Reader, size int64) error {
	const what = "the upload"
	if _, isSlack := c.network.Route(address); !isSlack {
		return fault.New(fault.Invalid, "the address for %s is not one of Slack's", what)
	}
	ctx, cancel := Bounded(ctx)
	defer cancel()
	// The wrapper keeps net/http from closing the caller's file.
	response, err := send(ctx, c.network.HTTP(), what, http.MethodPost, address, io.NopCloser(body), func(outgoing *http.Request) {
		outgoing.ContentLength = size
		outgoing.Header.Set("Content-Type", "application/octet-stream")
	})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError(what, response)
	}
	return nil
}
