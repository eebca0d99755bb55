package audittest

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"recorder/snapshot"
)

// Text returns events in a shape.
func Text(t testing.TB, shape Shape, events ...Event) []byte {
	t.Helper()
	var text bytes.Buffer
	if err := Write(&text, shape, slices.Values(events)); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

// ListBy is the last stage of one user's list of pods.
func ListBy(user string, at time.Time) Event {
	return Event{
		ID: user + at.String(), Stage: ResponseComplete, Verb: "list", Code: http.StatusOK, Received: at,
		Build: snapshot.Build{User: user, UserAgent: "tool/1"}, API: snapshot.API{Version: "v1", Resource: "pods"},
	}
}

// Gzip compresses a log.
func Gzip(text []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // a buffer takes everything
	_ = writer.Close()
	return packed.Bytes()
}

// Append adds to a file, which it creates if need be.
func Append(t testing.TB, path string, parts ...[]byte) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = file.Write(slices.Concat(parts...))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}
