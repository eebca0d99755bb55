package daemon

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/rs/zerolog"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/audit/follow"
	"recorder/snapshot/usage/counters/prometheus"
)

// Config is all that a daemon works with.
type Config struct {
	History app.History
	Cluster *cluster.Client
	// Question has no target, so it is about the next minor release.
	Question app.Question
	Log      zerolog.Logger
	Version  string

	Listen string
	// PollInterval is the longest time between two observations.
	PollInterval time.Duration
	// ScanInterval is the time between two scans. Zero means none.
	ScanInterval time.Duration
	// Retention is how long calls are kept. Zero means for ever.
	Retention time.Duration

	// Prometheus, if set, is read for the request counters, besides the API servers themselves.
	Prometheus *prometheus.Client

	// AuditLogs are files, folders, or "-" for Stdin.
	AuditLogs []string
	// FromCluster chooses one cluster from exports of several.
	FromCluster string
	Stdin       io.Reader
	Webhook     Webhook
	Notify      Notify
}

// Webhook is where API servers post audit events. With no Listen it is off.
type Webhook struct {
	Listen            string
	CertFile, KeyFile string
	// A caller must show each credential that is set.
	TokenFile, ClientCAFile string
}

// Notify is where news is posted. With no URL, none is.
type Notify struct {
	// URL is a secret: whoever has that of a Slack webhook can post there.
	URL   string
	Slack bool
}

func isWebURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

func (c Config) validate() error {
	switch w := c.Webhook; {
	case c.Listen == "":
		return errors.New("--listen is empty; write it like 127.0.0.1:9780")
	case c.PollInterval <= 0:
		return errors.New("--poll-interval must be more than zero; watches do not show an upgrade")
	case c.Retention != 0 && c.Retention < c.History.Window:
		return fmt.Errorf("--retention %s would drop calls within the --window of %s; raise it, or shorten the window",
			snapshot.Span(c.Retention), snapshot.Span(c.History.Window))
	case w.Listen == "" && w != Webhook{}:
		return errors.New("the audit webhook has files and no address; give --audit-webhook-listen")
	case w.Listen != "" && (w.CertFile == "" || w.KeyFile == ""):
		return errors.New("the audit webhook needs TLS; give --audit-webhook-cert-file and --audit-webhook-key-file")
	case w.Listen != "" && w.TokenFile == "" && w.ClientCAFile == "":
		return errors.New("the audit webhook needs a credential; give --audit-webhook-token-file or --audit-webhook-client-ca-file")
	}
	if c.Notify.URL != "" && !isWebURL(c.Notify.URL) {
		return errors.New("the notify-url setting is not an http or https URL")
	}
	for _, path := range c.AuditLogs {
		if err := follow.CheckPath(path); err != nil && path != stdinPath {
			return fmt.Errorf("--audit-log: %w", err)
		}
	}
	return c.History.Writable()
}
