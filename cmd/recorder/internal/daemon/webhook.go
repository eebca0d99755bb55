package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/frame"
)

const (
	// mostBody bounds one request.
	mostBody = 32 << 20
	// inFlight bounds the bodies that are read together. A larger one is alone.
	inFlight = 8 << 20
	// leastWeight is what a request counts for at least, since it holds a tally while it waits.
	leastWeight = 32 << 10
	// webhookPatience is less than the 30 seconds that an API server waits.
	webhookPatience = 20 * time.Second
)

var errTooLarge = fmt.Errorf(
	"the body is over %d MiB, or an event over %d; log at the Metadata level, or lower --audit-webhook-batch-max-size",
	mostBody>>20, audit.MaxRecord>>20)

// auditWebhook takes the lists of events that API servers post.
type auditWebhook struct {
	*daemon
	credentials *credentialFiles
	memory      *semaphore.Weighted
	feed        *webhookFeed
}

func newAuditWebhook(d *daemon) (*auditWebhook, error) {
	credentials, err := newCredentialFiles(d.Webhook, d.Log)
	return &auditWebhook{daemon: d, credentials: credentials, memory: semaphore.NewWeighted(inFlight), feed: newWebhookFeed(d)}, err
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
	h.feed.answered(code)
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
	switch {
	case !h.credentials.current().admit(r):
		return http.StatusUnauthorized, errors.New("the bearer token or the client certificate is missing or wrong")
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, errors.New("post an EventList")
	case r.ContentLength > mostBody:
		return http.StatusRequestEntityTooLarge, errTooLarge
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

	return h.tally(ctx, http.MaxBytesReader(w, r.Body, mostBody))
}

func (h *auditWebhook) tally(ctx context.Context, body io.Reader) (int, error) {
	reading, log := h.intake.Begin(), h.feed.log(ctx)
	defer reading.Close()
	// The server's own timeout ends a body that is slow to come.
	_, err := reading.Read(context.WithoutCancel(ctx), log, audit.Piece{Name: "the body", Text: body})
	_, bodyOver := errors.AsType[*http.MaxBytesError](err)
	_, eventOver := errors.AsType[*frame.RecordSizeError](err)
	switch read := reading.Summary(); {
	case bodyOver || eventOver:
		return http.StatusRequestEntityTooLarge, errTooLarge
	case err != nil:
		return http.StatusBadRequest, err
	case read.Broken > 0:
		return http.StatusBadRequest, fmt.Errorf("the body is not a whole EventList: %s", read.FirstBroken[0].Reason)
	case read.Events == 0:
		return http.StatusBadRequest, audit.ErrNoEvents
	}

	_, err = reading.Commit(ctx, []*audit.Log{log}, func(tally *snapshot.Tally) error {
		events := 0
		if len(tally.Coverage.Logged) > 0 { // the last batch
			events = reading.Summary().Events
		}
		return h.commits.commit(ctx, fromWebhook, tally, events)
	})
	switch {
	case isSecondCluster(err):
		return http.StatusBadRequest, err
	case err != nil:
		return http.StatusServiceUnavailable, errors.New("the history cannot be written; try again")
	}
	return http.StatusOK, nil
}
