package slack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"slackhand/helper/fault"
	"slackhand/helper/internal/plaintext"
)

// failure is the cause inside each of this package's faults.
type failure struct {
	text      string
	code      string // Slack's own name for it
	unknown   bool   // the request may have taken effect
	transient bool   // asking again soon may work
	misfit    bool   // Slack did not understand the request
	bypass    bool   // a public method should be asked instead
	cause     error
}

func (f *failure) Error() string { return f.text }
func (f *failure) Unwrap() error { return f.cause }

func (f *failure) as(code fault.Code, next string) *fault.Error {
	return fault.New(code, "%w", f).Then("%s", next)
}

func failureOf(err error) failure {
	if found, ok := errors.AsType[*failure](err); ok {
		return *found
	}
	return failure{}
}

// Code returns Slack's own name for the error, such as "channel_not_found", or "".
func Code(err error) string { return failureOf(err).code }

// Unknown reports whether the request may have taken effect although it failed.
func Unknown(err error) bool { return failureOf(err).unknown }

// Refused reports whether this login may not use the method at all, or an
// undocumented one does not work, so that the caller should take its fallback.
func Refused(err error) bool { return refusal(Code(err)) || Bypassed(err) }

// Bypassed reports whether an undocumented method failed in a way that a public one may not.
func Bypassed(err error) bool { return failureOf(err).bypass }

func refusal(code string) bool {
	return strings.HasSuffix(code, "_is_restricted") || slices.Contains([]string{
		"not_allowed_token_type", "missing_scope", "unknown_method", "method_deprecated", "deprecated_endpoint",
		"user_is_bot", "plan_upgrade_required", "paid_teams_only", "feature_not_enabled",
	}, code)
}

// bypassIf makes an error one that Refused reports.
func bypassIf(condition bool, err error) error {
	if cause, ok := errors.AsType[*failure](err); ok && condition && !refusal(cause.code) {
		cause.bypass = true
	}
	return err
}

// undocumented reports whether only Slack's own client calls the method, so that it can change without notice.
func undocumented(method string) bool {
	family, _, _ := strings.Cut(method, ".")
	return slices.Contains([]string{"client", "subscriptions", "saved", "messages", "drafts", "lists"}, family)
}

// staleToken reports whether a new token for the same login could help.
func staleToken(code string) bool {
	return code == "invalid_auth" || code == "not_authed" || code == "token_expired" || code == "token_revoked"
}

func deadLogin(code string) bool {
	return staleToken(code) || code == "account_inactive" || code == "user_removed_from_team" || code == "org_login_required"
}

// absent reports whether the thing asked for is not there, as far as this login can tell.
func absent(code string) bool {
	return strings.HasSuffix(code, "not_found") || strings.HasSuffix(code, "not_visible") || slices.Contains([]string{
		"not_in_channel", "channel_is_limited_access", "user_disabled", "file_deleted", "canvas_deleted", "record_deleted",
	}, code)
}

// meaning puts into words the errors whose names do not explain themselves.
func meaning(code string) string {
	if strings.HasPrefix(code, "slack_connect_") {
		return "the conversation is shared with another organisation, and an admin forbids sharing this file, canvas, list or a link to it there; send the text without it"
	}
	return meanings[code]
}

var meanings = map[string]string{
	"channel_not_found":      "the conversation does not exist, or this login cannot see it",
	"not_in_channel":         "this login is not a member of the conversation; join it in Slack",
	"is_archived":            "the conversation is archived",
	"user_disabled":          "that person's account is deactivated",
	"cant_update_message":    "only its author can edit a message",
	"cant_delete_message":    "this login may not delete that message",
	"edit_window_closed":     "the workspace no longer allows this message to be edited",
	"invalid_cursor":         "the cursor has expired; start again without it",
	"not_allowed_token_type": "this kind of login cannot do that",
	"accesslimited":          "the workspace admits only certain networks; connect to its VPN",
	"ekm_access_denied":      "the organisation has suspended access to this content; ask an admin",
	"enterprise_is_restricted": "the Enterprise organisation does not allow this for a browser session; " +
		"use `slackhand login --oauth`",

	"restricted_action":                        "a setting of the workspace forbids this",
	"restricted_action_read_only_channel":      "only some people may post in this channel",
	"restricted_action_thread_only_channel":    "you may only reply in this channel; post into a thread",
	"restricted_action_non_threadable_channel": "this channel has no threads; post to the channel itself",
	"restricted_action_thread_locked":          "the thread is locked; post to the channel itself",
	"cannot_reply_to_message":                  "that kind of message cannot have a thread; post to the channel itself",
	"posting_to_channel_denied":                "only some people may post in this channel",
	"invalid_user_combination":                 "people of other organisations must share a channel before they can share a DM",
	"external_channel_migrating":               "the conversation is being moved between organisations; try again later",
}

// slackError reads an answer with "ok": false, whose error is a name or an object.
func slackError(method string, answer gjson.Result) *fault.Error {
	problem := answer.Get("error")
	code, details := problem.String(), []string{}
	if problem.IsObject() {
		words := cmp.Or(problem.Get("message").String(), problem.Get("msg").String())
		code = cmp.Or(problem.Get("code").Str, problem.Get("error").Str, problem.Get("name").Str, words, problem.Raw)
		if words != "" && words != code {
			details = append(details, words)
		}
	}
	for _, path := range []string{"detail", "errors", "response_metadata.messages"} {
		for _, detail := range answer.Get(path).Array() {
			details = append(details, detail.String())
		}
	}
	code = cmp.Or(quotable(code), "unknown_error")
	cause := &failure{code: code, text: "Slack answered " + method + " with " + code, misfit: strings.HasPrefix(code, "invalid_arg")}
	if len(details) > 0 {
		cause.text += " (" + quotable(strings.Join(details, "; ")) + ")"
	}

	switch {
	case deadLogin(code):
		return cause.as(fault.AuthFailed, "sign in again")
	case code == "ratelimited" || code == "rate_limited":
		return cause.as(fault.RateLimited, "try again later")
	case code == "missing_scope":
		cause.text += ": this login lacks the scope " + cmp.Or(quotable(answer.Get("needed").String()), "that it needs")
		return cause.as(fault.Invalid, "add it to your Slack app, then sign in again")
	case slices.Contains([]string{"internal_error", "fatal_error", "service_unavailable", "request_timeout"}, code):
		cause.unknown, cause.transient = true, true
		return cause.as(fault.Unavailable, "try again later")
	case code == "migration_in_progress" || code == "team_added_to_org":
		return cause.as(fault.Unavailable, "the workspace is being moved; try again later")
	case absent(code):
		return cause.as(fault.NotFound, meaning(code))
	}
	return cause.as(fault.Invalid, meaning(code))
}

// networkError describes a request that got no whole answer. It leaves out the
// URL, which can hold a secret.
func networkError(what string, err error, connected bool) *fault.Error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	cause := &failure{cause: err, unknown: connected}
	switch {
	case errors.Is(err, context.Canceled):
		cause.text = what + " was cancelled"
		return cause.as(fault.Unavailable, "")
	case errors.Is(err, context.DeadlineExceeded):
		cause.text = "Slack did not answer " + what + " in time"
	case connected:
		cause.text = "the connection to Slack broke during " + what + ": " + quotable(err.Error())
		cause.transient = true
	default:
		cause.text = "cannot reach Slack: " + quotable(err.Error())
	}
	return cause.as(fault.Unavailable, "check the network and any HTTPS_PROXY, then try again")
}

func rateLimited(method string, wait time.Duration) *fault.Error {
	cause := &failure{code: "ratelimited", text: "the rate limit for " + method + " is used up"}
	limited := cause.as(fault.RateLimited, "try again in "+(wait+time.Second-1).Truncate(time.Second).String())
	limited.RetryAfter = wait
	return limited
}

var secretForm = plaintext.Pattern(`(xox[a-z]|xapp)[-.][^\s"'&;]+`)

// quotable makes a remote party's words fit for a message: one short line with no secret.
func quotable(text string) string {
	const longest = 300
	words := strings.FieldsFunc(secretForm().ReplaceAllString(text, "[secret]"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}
