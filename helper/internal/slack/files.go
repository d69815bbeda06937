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
	response, err := c.download(ctx, address)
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

func (c *Client) download(ctx context.Context, address string) (response *http.Response, err error) {
	const what = "the download"
	var used account.Account
	fetch := func(login account.Account) (err error) {
		used = login
		response, err = c.network.get(ctx, what, address, login.Credentials)
		return err
	}
	if err = c.authorized(ctx, what, waitLimit(ctx), fetch); !fault.Is(err, fault.AuthFailed) {
		return response, err
	}

	// The file host does not say what is wrong. The API does, and a stale token gets renewed.
	login, problem := c.Identify(ctx)
	switch {
	case fault.Is(problem, fault.AuthFailed):
		return nil, problem
	case problem == nil && login.Credentials.Token != used.Credentials.Token:
		err = c.authorized(ctx, what, waitLimit(ctx), fetch)
		return response, err
	case used.Kind == account.Session:
		return nil, fault.From(err).Then("check that you can open the file in Slack, or sign in again with `%s`", used.LoginCommand())
	}
	return nil, fault.From(err).Then("check that the login has the scope files:read, and that you can open the file in Slack")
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
	switch response.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusTooManyRequests:
		return rateLimited(what, retryAfter(response.Header))
	}
	return statusError(what, response.StatusCode)
}
