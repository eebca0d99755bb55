package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	// Clusters that sign in with OIDC need no plugin in kubectl, so they need none here.
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"

	"recorder/cmd/recorder/internal/app"
	"recorder/snapshot"
	"recorder/snapshot/cluster"
)

// newClusterFlags returns kubectl's flags, less --namespace. Help shows only the two that most people need.
func (p *program) newClusterFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("cluster", pflag.ContinueOnError)
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.Namespace.LongName = ""
	clientcmd.BindOverrideFlags(&p.overrides, flags, names)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != "context" })
	flags.Lookup("context").Usage = "kubeconfig `context` to use"
	p.kubeconfig = clientcmd.NewDefaultClientConfigLoadingRules()
	p.kubeconfig.MigrationRules = nil
	flags.StringVar(&p.kubeconfig.ExplicitPath, "kubeconfig", "", "kubeconfig `file` (default: kubectl's, then in-cluster credentials)")
	return flags
}

func (p *program) connect() (*cluster.Client, error) {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(p.kubeconfig, &p.overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; set KUBECONFIG or pass --kubeconfig, or try `recorder demo`")
	} else if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w; check --kubeconfig and --context", err)
	}
	name, _, err := p.currentContext()
	if err != nil {
		return nil, err
	}
	// On the same machine or in the cluster, gzip costs the API server more time than it saves.
	config.DisableCompression = config.DisableCompression || isNearby(config.Host)
	config.UserAgent = snapshot.OwnUserAgent(Version())
	return cluster.New(config, cmp.Or(p.settings.ClusterName, name, "in-cluster"))
}

func isNearby(server string) bool {
	address, err := url.Parse(server)
	if err != nil {
		return false
	}
	host := address.Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback() || host == os.Getenv("KUBERNETES_SERVICE_HOST")
}

// logTraffic says what a command cost the API server.
func (p *program) logTraffic(client *cluster.Client) {
	requests, bytes := client.Traffic()
	p.log.Debug().Int64("requests", requests).Int64("bytes", bytes).Msg("read from the API server")
}

func (p *program) historyAt(path string) app.History {
	s := p.settings
	return app.History{Path: path, Token: s.HistoryToken, Name: s.ClusterName, Settling: s.SettlingTime, Window: s.Window, Now: time.Now}
}
