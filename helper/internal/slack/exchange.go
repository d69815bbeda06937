package slack

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
)

const (
	answerTimeout  = 20 * time.Second
	maxAnswerBytes = 64 << 20
	formType       = "application/x-www-form-urlencoded"
)

// request is one call of an API method, ready to be sent any number of times.
type request struct {
	method      string
	url         string
	contentType string
	body        string
}

// answer is what Slack said when it said "ok".
type answer struct {
	body   gjson.Result
	header http.Header
}

// post sends the request once.
func post(ctx context.Context, client *http.Client, r request) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	response, err := send(ctx, client, r.method, http.MethodPost, r.url, strings.NewReader(r.body), func(outgoing *http.Request) {
		outgoing.Header.Set("Content-Type", r.contentType)
	})
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	text, err := readAll(r.method, response.Body)
	if err != nil {
		return answer{}, err
	}

	body := gjson.Parse(text)
	isJSON := body.IsObject() && gjson.Valid(text)
	switch {
	case response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= http.StatusInternalServerError:
		return answer{}, statusError(r.method, response)
	case isJSON && !body.Get("ok").Bool() && body.Get("error").Exists():
		refusal := slackError(r.method, body)
		if refusal.Code == fault.RateLimited {
			refusal = rateLimited(r.method, retryAfter(response.Header))
		}
		return answer{}, refusal
	case !isJSON || response.StatusCode != http.StatusOK || body.Get("ok").Type == gjson.False:
		accepted := response.StatusCode == http.StatusOK
		cause := &failure{text: fmt.Sprintf("the answer to %s (HTTP %d) is not one of Slack's", r.method, response.StatusCode), unknown: accepted, transient: accepted}
		cause.misfit = !accepted
		return answer{}, cause.as(fault.Unavailable, "check whether a proxy or a network's sign-in page is in the way")
	}
	return answer{body, response.Header}, nil
}

// send makes one HTTP request, and on failure knows whether it may have arrived.
func send(ctx context.Context, client *http.Client, what, verb, address string, body io.Reader, prepare ...func(*http.Request)) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	outgoing, err := http.NewRequestWithContext(ctx, verb, address, body)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the address for %s is not a URL", what)
	}
	for _, step := range prepare {
		step(outgoing)
	}
	response, err := client.Do(outgoing)
	if err != nil {
		return nil, networkError(what, err, connected.Load())
	}
	return response, nil
}

func readAll(what string, body io.Reader) (string, error) {
	var text strings.Builder
	size, err := io.Copy(&text, io.LimitReader(body, maxAnswerBytes+1))
	if err != nil {
		return "", networkError(what, err, true)
	}
	if size > maxAnswerBytes {
		return "", tooLarge(what, maxAnswerBytes)
	}
	return text.String(), nil
}

func tooLarge(what string, limit int) *fault.Error {
	cause := &failure{text: fmt.Sprintf("the answer to %s is larger than %d MiB", what, limit>>20), unknown: true}
	return cause.as(fault.Unavailable, "ask for less at a time")
}

// statusError describes a response that has only its HTTP status to go by.
func statusError(what string, response *http.Response) *fault.Error {
	status := response.StatusCode
	broken := status >= http.StatusInternalServerError
	cause := &failure{text: fmt.Sprintf("Slack answered %s with HTTP %d %s", what, status, http.StatusText(status)), unknown: broken, transient: broken}
	switch status {
	case http.StatusTooManyRequests:
		return rateLimited(what, retryAfter(response.Header))
	case http.StatusUnauthorized, http.StatusForbidden:
		return cause.as(fault.AuthFailed, "")
	case http.StatusNotFound, http.StatusGone:
		return cause.as(fault.NotFound, "")
	}
	return cause.as(fault.Unavailable, "try again later")
}

// retryAfter waits a minute where Slack does not say, as Slack's own client does.
func retryAfter(header http.Header) time.Duration {
	const shortest, longest = 100 * time.Millisecond, time.Hour
	seconds, err := strconv.ParseUint(strings.TrimSpace(header.Get("Retry-After")), 10, 32)
	if err != nil {
		return time.Minute
	}
	return min(max(time.Duration(seconds)*time.Second, shortest), longest)
}
