package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"recorder/cmd/recorder/internal/daemon"
)

// DaemonSettings are the settings of run.
type DaemonSettings struct {
	Listen                   string
	PollInterval             time.Duration
	ScanInterval             time.Duration
	Retention                time.Duration
	AuditLog                 []string
	FromCluster              string
	AuditWebhookListen       string
	AuditWebhookCertFile     string
	AuditWebhookKeyFile      string
	AuditWebhookTokenFile    string
	AuditWebhookClientCAFile string
	NotifyURL                string
	NotifyFormat             string
}

func declareDaemonSettings(flags *pflag.FlagSet) {
	flags.String("listen", "127.0.0.1:9780", "`address` of the timeline, the history, the metrics and the probes")
	flags.String("poll-interval", "30s", "longest `time` between two looks at the surface; watches bring most changes at once")
	flags.String("scan-interval", "1h", "`time` between two scans of objects, Helm and metrics; 0 for none")
	flags.String("retention", "400d", "`time` for which calls are kept; 0 for ever; the surface's history is always kept")
	flags.StringArray("audit-log", nil, "follow an audit log: a file, folder or - (`path`); repeats")
	flags.String("from-cluster", "", fromClusterUsage)
	flags.String("audit-webhook-listen", "", "`address` at which API servers may post audit events (default: off)")
	flags.String("audit-webhook-cert-file", "", "`file` with the audit webhook's TLS certificate")
	flags.String("audit-webhook-key-file", "", "`file` with the key of that certificate")
	flags.String("audit-webhook-token-file", "", "`file` with the bearer token that API servers must send")
	flags.String("audit-webhook-client-ca-file", "", "`file` with the CA that must have signed the API servers' client certificates")
	flags.String("notify-url", "", "URL to post confirmed changes and new blockers to")
	flags.String("notify-format", "json", "`format` of what is posted to RECORDER_NOTIFY_URL: json or slack")
}

func (p *program) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Keep recording, and serve the timeline and metrics",
		Long: `Keep recording, and serve the timeline at /, with /metrics, /healthz and /readyz.

It observes the cluster whenever a CRD or an APIService changes, scans it now and then,
samples its request counters, and tallies audit logs as they are written. Other commands can read the history meanwhile.

Two settings are secrets, and so have no flag. RECORDER_HISTORY_TOKEN opens the timeline and
the history to other machines. RECORDER_NOTIFY_URL is where changes and new blockers are posted.`,
		Example: `  recorder run
  recorder run --audit-log /var/log/kubernetes/audit.log
  recorder --db http://127.0.0.1:9780 report     # beside it`,
		Args: arguments(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := p.daemonConfig()
			if err != nil {
				return err
			}
			return daemon.Run(cmd.Context(), config)
		},
	}
	cmd.Flags().SortFlags = false
	p.useSettings(cmd, "listen", "audit-log", "from-cluster", "poll-interval", "scan-interval", "retention",
		"audit-webhook-listen", "audit-webhook-cert-file", "audit-webhook-key-file",
		"audit-webhook-token-file", "audit-webhook-client-ca-file",
		"notify-format", "skip", "namespace", "exclude", "owner-label", "window", "settling-time")
	p.useSettings(cmd, prometheusFlags...)
	return cmd
}

func (p *program) daemonConfig() (config daemon.Config, err error) {
	s := p.settings
	config = daemon.Config{
		Log: p.log, Version: Version(), Listen: s.Listen,
		PollInterval: s.PollInterval, ScanInterval: s.ScanInterval, Retention: s.Retention,
		AuditLogs: s.AuditLog, FromCluster: s.FromCluster, Stdin: p.In,
		Webhook: daemon.Webhook{
			Listen: s.AuditWebhookListen, CertFile: s.AuditWebhookCertFile, KeyFile: s.AuditWebhookKeyFile,
			TokenFile: s.AuditWebhookTokenFile, ClientCAFile: s.AuditWebhookClientCAFile,
		},
		Notify: daemon.Notify{URL: s.NotifyURL, Slack: s.NotifyFormat == "slack"},
	}
	if err := cmp.Or(oneOf("--notify-format", s.NotifyFormat, "json", "slack"), p.completeQuestion(&config.Question)); err != nil {
		return config, err
	}
	config.History, err = p.history()
	if err != nil {
		return config, err
	}
	config.Cluster, err = p.connect()
	if err != nil {
		return config, err
	}
	config.Prometheus, err = p.prometheus(config.Cluster)
	return config, err
}
