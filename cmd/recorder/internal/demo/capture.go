package demo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"

	"recorder/snapshot"
)

// Server stands for the API server's address. It is never dialled, and marks a history as the demo's.
const Server = "https://demo.invalid"

// Capture is what a real cluster answered and logged, round by round.
type Capture []Round

// Round is a few seconds of a cluster's life, which the replay makes a day of.
type Round struct {
	// Period is in whole seconds, as the times in objects are, and shares none with another round.
	snapshot.Period
	// Audit is what the API server added to its audit log.
	Audit string `json:"audit"`
	// Answers are set if the round ended with a snapshot, which may have a Label.
	Answers Answers `json:"answers,omitempty"`
	Label   string  `json:"label,omitempty"`
}

// Answers are the bodies of an API server's answers, by the Key of their request.
type Answers map[string]string

// Key tells apart the requests that get different answers. Every list of the capture fits
// one page and stands still, so how it is paged or cached makes no difference.
func Key(request *http.Request) string {
	query := request.URL.Query()
	metadata := strings.Contains(request.Header.Get("Accept"), "as=PartialObjectMetadataList")
	return fmt.Sprintf(
		"%s labels=%s fields=%s metadata=%t",
		request.URL.Path,
		query.Get("labelSelector"),
		query.Get("fieldSelector"),
		metadata,
	)
}

// RoundTrip implements http.RoundTripper.
func (a Answers) RoundTrip(request *http.Request) (*http.Response, error) {
	body, found := a[Key(request)]
	if !found {
		return nil, fmt.Errorf("the capture has no answer to %s, so it must be taken again", Key(request))
	}
	return &http.Response{
		StatusCode: http.StatusOK, Request: request,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)),
	}, nil
}

// Encode gives the form in which a capture is embedded: JSON, compressed with zstd.
func (c Capture) Encode() ([]byte, error) {
	var packed bytes.Buffer
	writer, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedBestCompression))
	if err != nil {
		return nil, err
	}
	if err := json.NewEncoder(writer).Encode(c); err != nil {
		return nil, err
	}
	err = writer.Close()
	return packed.Bytes(), err
}

func decode(packed []byte) (capture Capture, err error) {
	reader, err := zstd.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	err = json.NewDecoder(reader).Decode(&capture)
	return capture, err
}
