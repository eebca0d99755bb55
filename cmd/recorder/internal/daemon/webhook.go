package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
)

const (
	// mostBody bounds one request.
	mostBody = 32 << 20
	// inFlight bounds the bodies that are in memory together. A larger one is alone.
	inFlight = 8 << 20
	// leastWeight is what a request counts for at least, since it holds a tally while it waits.
	leastWeight = 32 << 10
	// webhookPatience is less than the 30 seconds that an API server waits.
	webhookPatience = 20 * time.Second
)

// auditWebhook takes the lists of events that API servers post.
type auditWebhook struct {
	*daemon
	credentials *credentialFiles
	memory      *semaphore.Weighted
}

func newAuditWebhook(d *daemon) (*auditWebhook, error) {
	credentials, err := newCredentialFiles(d.Webhook, d.Log)
	return &auditWebhook{daemon: d, credentials: credentials, memory: semaphore.NewWeighted(inFlight)}, err
}

// listen offers no HTTP/2, where requests that wait for memory would use up the
// connection's window, and so hold up the request that has the memory.
func (h *auditWebhook) listen() (net.Listener, error) {
	return tls.Listen("tcp", h.Webhook.Listen, &tls.Config{
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return h.credentials.current().tls, nil },
	})
}

func (h *auditWebhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	code, err := h.take(w, r)
	h.metrics.webhookRequests.WithLabelValues(strconv.Itoa(code)).Inc()
	if err == nil {
		return
	}
	h.Log.Debug().Err(err).Str("peer", r.RemoteAddr).Msg("refused audit events")
	// Without this, the server would wait for the rest of the body before it answers.
	w.Header().Set("Connection", "close")
	http.Error(w, err.Error(), code)
}

// take returns a status, and a reason that the caller may be told.
func (h *auditWebhook) take(w http.ResponseWriter, r *http.Request) (int, error) {
	tooLarge := fmt.Errorf("the body is over %d MiB; log at the Metadata level, or lower --audit-webhook-batch-max-size", mostBody>>20)
	switch {
	case !h.credentials.current().admit(r):
		return http.StatusUnauthorized, errors.New("the bearer token or the client certificate is missing or wrong")
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, errors.New("post an EventList")
	case r.ContentLength > mostBody:
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	ctx, cancel := context.WithTimeout(r.Context(), webhookPatience)
	defer cancel()
	weight := min(max(r.ContentLength, leastWeight), inFlight)
	if r.ContentLength < 0 {
		weight = inFlight
	}
	if h.memory.Acquire(ctx, weight) != nil {
		return http.StatusServiceUnavailable, errors.New("too many events at once; try again")
	}
	defer h.memory.Release(weight)

	var tally snapshot.Tally
	summary, err := parseBody(w, r, &tally)
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	switch {
	case err != nil:
		return http.StatusBadRequest, err
	case summary.Broken > 0:
		return http.StatusBadRequest, fmt.Errorf("the body is not a whole EventList: %s", summary.FirstBroken[0].Reason)
	case summary.Events == 0:
		return http.StatusBadRequest, audit.ErrNoEvents
	case h.commits.commit(ctx, fromWebhook, &tally, summary.Events) != nil:
		return http.StatusServiceUnavailable, errors.New("the history cannot be written; try again")
	}
	return http.StatusOK, nil
}

func parseBody(w http.ResponseWriter, r *http.Request, into *snapshot.Tally) (summary audit.Summary, err error) {
	var body []byte
	if r.ContentLength < 0 {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, mostBody))
	} else {
		body = make([]byte, r.ContentLength)
		_, err = io.ReadFull(r.Body, body)
	}
	if len(body) > inFlight {
		// Left to itself, the collector lets several such bodies pile up. The parser's pool holds on for one round.
		defer runtime.GC()
		defer runtime.GC()
	}
	if err != nil {
		return summary, err
	}
	return audit.Parse(body, into)
}
