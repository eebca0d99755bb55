package daemon

import (
	"io"
	"time"

	"github.com/rs/zerolog"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot/cluster"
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

	// AuditLogs are files, folders, patterns, or "-" for Stdin.
	AuditLogs []string
	Stdin     io.Reader
	Webhook   Webhook
	Notify    Notify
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
