package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StatusError is an API server's refusal.
type StatusError struct {
	Code    int
	Message string
	// resume continues a list whose token has expired.
	resume     string
	retryAfter time.Duration
}

func statusError(answer *http.Response) *StatusError {
	const longestWait = 10
	var status metav1.Status
	if response, err := read(answer); err != nil || response.Decode(&status) != nil || status.Message == "" {
		status.Message = http.StatusText(answer.StatusCode)
	}
	seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
	return &StatusError{
		Code: answer.StatusCode, Message: status.Message, resume: status.Continue,
		retryAfter: time.Duration(min(max(seconds, 1), longestWait)) * time.Second,
	}
}

func (e *StatusError) Error() string { return fmt.Sprintf("%s (HTTP %d)", e.Message, e.Code) }

// IsForbidden reports whether the credentials lack a right.
func IsForbidden(err error) bool { return hasCode(err, http.StatusForbidden) }

func hasCode(err error, code int) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.Code == code
}

// Reason puts a failed request in few words, which stay the same from one try to the next.
func Reason(err error) string {
	if IsForbidden(err) {
		return "forbidden"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "no answer in time"
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err.Error()
	}
	return err.Error()
}

// UnreachableError means that not even discovery could be read.
type UnreachableError struct {
	Server string
	Cause  error
}

func (e *UnreachableError) Error() string {
	return fmt.Sprintf("cannot read the cluster at %s: %s", e.Server, Reason(e.Cause))
}

// Denied reports whether the server answered, and refused the credentials.
func (e *UnreachableError) Denied() bool {
	return hasCode(e.Cause, http.StatusUnauthorized) || IsForbidden(e.Cause)
}

func (c *Client) unreachable(err error) error {
	return &UnreachableError{Server: c.Server(), Cause: err}
}
