// Package fault is the one kind of error that reaches a user or an agent: a
// code to branch on, the cause in words, and the next step.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Code says what kind of failure an Error is.
type Code string

// The codes are part of the MCP and JSON output.
const (
	NotFound      Code = "not_found"
	Ambiguous     Code = "ambiguous"
	RateLimited   Code = "rate_limited"
	AuthFailed    Code = "auth_failed"
	WriteDisabled Code = "write_disabled"
	Invalid       Code = "invalid"
	Unavailable   Code = "unavailable"
)

// Error is a failure that its reader can act on. It never holds a credential.
type Error struct {
	Code       Code          `json:"code"`
	Message    string        `json:"message"`
	Next       string        `json:"next,omitempty"`
	Candidates []string      `json:"candidates,omitempty"`
	RetryAfter time.Duration `json:"-"`

	cause error
}

// New formats an Error as fmt.Errorf does, %w included.
func New(code Code, format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: cause.Error(), cause: cause}
}

// Then returns a copy that names the next step.
func (e *Error) Then(format string, args ...any) *Error {
	changed := *e
	changed.Next = fmt.Sprintf(format, args...)
	return &changed
}

// Suggest returns a copy that lists what may have been meant.
func (e *Error) Suggest(candidates ...string) *Error {
	changed := *e
	changed.Candidates = candidates
	return &changed
}

func (e *Error) Error() string {
	text := e.Message
	if len(e.Candidates) > 0 {
		text += "; candidates: " + strings.Join(e.Candidates, ", ")
	}
	if e.Next != "" {
		text += "; " + e.Next
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// From returns the Error in err's chain. Any other failure counts as Unavailable.
func From(err error) *Error {
	if found, ok := errors.AsType[*Error](err); ok {
		return found
	}
	return New(Unavailable, "%w", err)
}

// Is reports whether err is a failure with one of the codes.
func Is(err error, codes ...Code) bool {
	if err == nil {
		return false
	}
	return slices.Contains(codes, From(err).Code)
}
