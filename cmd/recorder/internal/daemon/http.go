package daemon

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/render"
	"recorder/store"
)

// serve answers until ctx ends, and lets the requests that have begun finish.
func (d *daemon) serve(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler: handler, ErrorLog: log.New(debugWriter{d.Log}, "", 0), MaxHeaderBytes: 32 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.abort(fatal{err})
		}
	}()
	<-ctx.Done()
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(last) != nil {
		_ = server.Close()
	}
}

// debugWriter takes what a server has to say of its peers, which anyone can provoke.
type debugWriter struct{ log zerolog.Logger }

func (w debugWriter) Write(line []byte) (int, error) {
	w.log.Debug().Msg(render.Text(strings.TrimSpace(string(line))))
	return len(line), nil
}

func (d *daemon) routes() http.Handler {
	// Each reader holds a copy of much of the history.
	readers := semaphore.NewWeighted(2)
	private := func(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if !admit(w, r, d.History.Token) {
				return
			}
			waitFor(r.Context(), longestReaderWait, d.scanIsCurrent)
			if readers.Acquire(r.Context(), 1) != nil {
				return
			}
			defer readers.Release(1)
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			if err := serve(w, r); errors.Is(err, app.ErrBadTarget) {
				http.Error(w, render.Text(err.Error()), http.StatusBadRequest)
			} else if err != nil {
				http.Error(w, render.Text(err.Error()), http.StatusServiceUnavailable)
			}
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", private(d.servePage))
	mux.Handle("GET "+app.HistoryPath, private(d.serveHistory))
	mux.Handle("GET /metrics", d.metrics.handler)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	mux.HandleFunc("GET /readyz", d.serveReady)
	return mux
}

// serveReady does not ask whether the cluster is up. A daemon that is not ready loses its
// place in a Service, and with it the audit events and scrapes of just those hours that matter.
func (d *daemon) serveReady(w http.ResponseWriter, _ *http.Request) {
	switch {
	case d.unwritable.Load() > 0:
		http.Error(w, "the history cannot be written; see the log", http.StatusServiceUnavailable)
	case !d.started.Load():
		http.Error(w, "the cluster has not been observed yet; see the log", http.StatusServiceUnavailable)
	default:
		_, _ = io.WriteString(w, "ok\n")
	}
}

func (d *daemon) serveHistory(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/octet-stream")
	body := &begunWriter{Writer: w}
	err := store.Copy(r.Context(), d.History.Path, body)
	if err != nil && body.begun {
		panic(http.ErrAbortHandler) // breaks the connection, so that a part is not taken for the whole
	}
	return err
}

type begunWriter struct {
	io.Writer
	begun bool
}

func (w *begunWriter) Write(data []byte) (int, error) {
	w.begun = true
	return w.Writer.Write(data)
}
