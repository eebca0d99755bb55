package main

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"recorder/cmd/recorder/internal/demo"
)

// tap keeps the answers that pass through it.
type tap struct {
	next    http.RoundTripper
	mutex   sync.Mutex
	answers demo.Answers
}

func (t *tap) wrap(next http.RoundTripper) http.RoundTripper {
	t.next = next
	return t
}

// RoundTrip asks for JSON, in which the replay can find the times to shift.
func (t *tap) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	accepted := slices.DeleteFunc(
		strings.Split(request.Header.Get("Accept"), ","),
		func(kind string) bool { return strings.Contains(kind, "protobuf") },
	)
	request.Header.Set("Accept", strings.Join(accepted, ","))
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.answers[demo.Key(request)] = trim(request.URL.Path, string(body))
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// trim takes out what describes the capturing machine: the server's address, and the metrics that are not read.
func trim(path, body string) string {
	if path == "/metrics" {
		read := regexp.MustCompile(`(?m)^(# \w+ )?(apiserver_requested_deprecated_apis|process_start_time_seconds).*\n`)
		return strings.Join(read.FindAllString(body, -1), "")
	}
	return regexp.MustCompile(`"serverAddress":"[^"]*"`).ReplaceAllString(body, `"serverAddress":""`)
}
