package cluster

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
)

const (
	// ExtensionTimeout is for requests that the API server passes on to a webhook or
	// another server. When that one hangs, the rest of the work should not wait long.
	ExtensionTimeout = 10 * time.Second

	defaultTimeout = time.Minute
	maxAttempts    = 8
)

// Client is a connection to one cluster. It is safe for concurrent use.
type Client struct {
	// Now dates what is read. To replay a capture, set it before the first request.
	Now func() time.Time

	name    string
	server  *url.URL
	http    *http.Client
	timeout time.Duration
	pace    *pace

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
	client := &Client{Now: time.Now, name: name, server: server, timeout: defaultTimeout, pace: newPace()}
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
	hangUp  bool
}

// Response is a successful answer, read in full.
type Response struct {
	Body        []byte
	contentType string
	etag        string
	unchanged   bool
}

// Get sends a request and reads the answer. A refusal is a *StatusError.
func (c *Client) Get(ctx context.Context, request Request) (response Response, err error) {
	err = c.stream(ctx, request, func(answer *http.Response) (err error) {
		response, err = read(answer)
		return err
	})
	return response, err
}

// stream sends a request, waits and tries again as long as the server asks for that,
// and hands over the answer while its body is still arriving.
func (c *Client) stream(ctx context.Context, request Request, consume func(*http.Response) error) error {
	for attempt := 1; ; attempt++ {
		err := c.attempt(ctx, request, consume)
		if hasCode(err, http.StatusTooManyRequests) {
			c.pace.slowDown()
		}
		pause, worthIt := retryAfter(err, attempt)
		if !worthIt || sleep(ctx, pause) != nil {
			return err
		}
	}
}

func (c *Client) attempt(ctx context.Context, request Request, consume func(*http.Response) error) error {
	leave, err := c.pace.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, min(c.timeout, cmp.Or(request.Timeout, c.timeout)))
	defer cancel()
	answer, err := c.send(ctx, request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	return consume(answer)
}

// retryAfter says whether to send a failed request again, and when.
func retryAfter(err error, attempt int) (pause time.Duration, worthIt bool) {
	refusal, refused := errors.AsType[*StatusError](err)
	switch {
	case !refused:
		return 0, false
	case refusal.Code == http.StatusUnauthorized:
		// client-go renews an expired credential on this answer, and leaves the retry to its caller.
		return 0, attempt == 1
	}
	return refusal.retryAfter, refusal.Code == http.StatusTooManyRequests && attempt < maxAttempts
}

// send returns an answer of 200 or 304, whose body the caller must close.
func (c *Client) send(ctx context.Context, request Request) (*http.Response, error) {
	address := c.server.JoinPath(request.Path)
	address.RawQuery = request.Query.Encode()
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	get.Close = request.hangUp
	get.Header.Set("Accept", request.Accept)
	if request.etag != "" {
		get.Header.Set("If-None-Match", request.etag)
	}
	c.requests.Add(1)
	answer, err := c.http.Do(get)
	if err != nil {
		return nil, err
	}
	answer.Body = countedBody{answer.Body, &c.bytes}
	if answer.StatusCode == http.StatusOK || answer.StatusCode == http.StatusNotModified {
		return answer, nil
	}
	defer answer.Body.Close()
	return nil, statusError(answer)
}

type countedBody struct {
	io.ReadCloser
	bytes *atomic.Int64
}

func (b countedBody) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.bytes.Add(int64(n))
	return n, err
}

func read(answer *http.Response) (Response, error) {
	body, err := io.ReadAll(answer.Body)
	return Response{
		Body:        body,
		contentType: answer.Header.Get("Content-Type"),
		etag:        answer.Header.Get("ETag"),
		unchanged:   answer.StatusCode == http.StatusNotModified,
	}, err
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
