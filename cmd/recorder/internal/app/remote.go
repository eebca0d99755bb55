package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// HistoryPath is where a daemon serves a copy of its history.
const HistoryPath = "/history"

const downloadTimeout = 5 * time.Minute

func isURL(path string) bool {
	return strings.HasPrefix(path, "http://") || strings.HasPrefix(path, "https://")
}

// WithFile calls fn with the history as a file. A daemon's is downloaded for the
// length of the call, so that the same code answers either way.
func (h History) WithFile(ctx context.Context, fn func(path string) error) error {
	if !isURL(h.Path) {
		return fn(h.Path)
	}
	daemon, err := url.Parse(h.Path)
	if err != nil {
		return errors.New("--db is not a valid URL; write it like http://127.0.0.1:9780")
	}
	file, err := os.CreateTemp("", "recorder-*.db")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(h.download(ctx, daemon, file), file.Close()); err != nil {
		return fmt.Errorf("cannot fetch the history from %s: %w", daemon.Redacted(), err)
	}
	return fn(file.Name())
}

func (h History) download(ctx context.Context, daemon *url.URL, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, daemon.JoinPath(HistoryPath).String(), nil)
	if err != nil {
		return err
	}
	if h.Token != "" {
		request.Header.Set("Authorization", "Bearer "+h.Token)
	}
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return fmt.Errorf("%w; check that `recorder run` listens there", errors.Unwrap(err))
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		_, err = io.Copy(to, response.Body)
		return err
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf(
			"%s; from elsewhere than loopback, set RECORDER_HISTORY_TOKEN to the same token here and on the daemon",
			response.Status,
		)
	}
	return fmt.Errorf("%s; check that it is the address of `recorder run`, and see its log", response.Status)
}
