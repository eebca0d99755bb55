package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// Concurrency bounds the requests that one Client has in flight.
	Concurrency = 8

	// ExtensionTimeout is for requests that the API server passes on to a webhook or
	// another server. When that one hangs, the rest of the work should not wait long.
	ExtensionTimeout = 10 * time.Second

	defaultTimeout = time.Minute
	maxAttempts    = 6
	maxRetryAfter  = 10 * time.Second
)

// Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	// Now dates what is read. To replay a capture, set it before the first request.
	Now func() time.Time

	name    string
	server  *url.URL
	http    *http.Client
	timeout time.Duration
	slots   chan struct{}

	requests, bytes atomic.Int64
	// discovered holds the last answer to each discovery path, for conditional requests.
	discovered map[string]*atomic.Pointer[document]
}

// New connects lazily. The name is only a label for people.
func New(config *rest.Config, name string) (*Client, error) {
	config = rest.CopyConfig(config)
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	client := &Client{Now: time.Now, name: name, server: server, timeout: defaultTimeout, slots: make(chan struct{}, Concurrency)}
	client.discovered = map[string]*atomic.Pointer[document]{"/api": {}, "/apis": {}}
	for _, last := range client.discovered {
		last.Store(&document{})
	}
	if config.Timeout > 0 {
		// Applied per request, since a timeout on the HTTP client would also end watches.
		client.timeout, config.Timeout = config.Timeout, 0
	}
	client.http, err = rest.HTTPClientFor(config)
	return client, err
}

// Server is the API server's address, without any credentials in it.
func (c *Client) Server() string {
	address := *c.server
	address.User = nil
	return address.String()
}

// Traffic counts the requests sent and the bytes received, after decompression.
func (c *Client) Traffic() (requests, bytes int64) { return c.requests.Load(), c.bytes.Load() }

// Request is one GET.
type Request struct {
	Path   string
	Query  url.Values
	Accept string
	// Timeout shortens the client's own, if set.
	Timeout time.Duration
	etag    string
}

// Response is a successful answer, read in full.
type Response struct {
	Body        []byte
	contentType string
	etag        string
	unchanged   bool
}

// Get sends a request, and waits and tries again as long as the server asks for that.
// Any other refusal is a *StatusError.
func (c *Client) Get(ctx context.Context, request Request) (Response, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return Response{}, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, min(c.timeout, cmp.Or(request.Timeout, c.timeout)))
	defer cancel()
	for attempt := 1; ; attempt++ {
		answer, err := c.send(ctx, request)
		if err != nil {
			return Response{}, err
		}
		response, err := c.read(answer)
		if answer.StatusCode != http.StatusTooManyRequests || attempt == maxAttempts {
			return response, err
		}
		seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
		if sleep(ctx, min(time.Duration(max(seconds, 1))*time.Second, maxRetryAfter)) != nil {
			return response, err
		}
	}
}

func (c *Client) send(ctx context.Context, request Request) (*http.Response, error) {
	address := c.server.JoinPath(request.Path)
	address.RawQuery = request.Query.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	get.Header.Set("Accept", request.Accept)
	if request.etag != "" {
		get.Header.Set("If-None-Match", request.etag)
	}
	c.requests.Add(1)
	return c.http.Do(get)
}

func (c *Client) read(answer *http.Response) (Response, error) {
	defer answer.Body.Close()
	var body bytes.Buffer
	size, err := body.ReadFrom(answer.Body)
	c.bytes.Add(size)
	if err != nil {
		return Response{}, fmt.Errorf("reading %s: %w", answer.Request.URL.Path, err)
	}
	response := Response{
		Body:        body.Bytes(),
		contentType: answer.Header.Get("Content-Type"),
		etag:        answer.Header.Get("ETag"),
		unchanged:   answer.StatusCode == http.StatusNotModified,
	}
	if answer.StatusCode != http.StatusOK && !response.unchanged {
		return Response{}, statusError(answer.StatusCode, response)
	}
	return response, nil
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
