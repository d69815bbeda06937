package slack

import (
	"context"
	"io"
	"net/http"

	"slackhand/helper/fault"
	"slackhand/helper/internal/account"
)

// Download fetches a file's url_private. The response has status 200, and the
// caller closes its body. A sign-in page in the file's place is fault.AuthFailed.
func (c *Client) Download(ctx context.Context, address string) (*http.Response, error) {
	ctx, cancel := bounded(ctx)
	const what = "the download"
	var response *http.Response
	err := c.besideAPI(ctx, what, "check that you can open the file in Slack, and that an OAuth login has the scope files:read", func(login account.Account) (err error) {
		response, err = c.network.get(ctx, what, address, login.Credentials) //nolint:bodyclose // the caller closes it
		return err
	})
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = downloadBody{response.Body, cancel}
	return response, nil
}

// downloadBody keeps a download's deadline running until it is closed.
type downloadBody struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (b downloadBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// Upload sends a file's bytes to the upload_url that Slack gave for it, which takes no credentials.
func (c *Client) Upload(ctx context.Context, address string, body io.Reader, size int64) error {
	const what = "the upload"
	if _, isSlack := c.network.Route(address); !isSlack {
		return fault.New(fault.Invalid, "the address for %s is not one of Slack's", what)
	}
	ctx, cancel := bounded(ctx)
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
