package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"recorder/snapshot/cluster"
	"recorder/snapshot/usage/counters/prometheus"
)

// PrometheusSettings say where request counters are read from.
type PrometheusSettings struct {
	Prometheus          string
	PrometheusSelector  string
	PrometheusToken     string
	PrometheusTokenFile string
	PrometheusCAFile    string
}

// prometheusFlags leave out the token, which is a secret.
var prometheusFlags = []string{"prometheus", "prometheus-selector", "prometheus-token-file", "prometheus-ca-file"}

func declarePrometheusSettings(flags *pflag.FlagSet) {
	flags.String("prometheus", "", "read the API servers' request counters from this `URL`, or NAMESPACE/SERVICE:PORT")
	flags.String("prometheus-selector", "", "label `matchers` that pick this cluster in a store of many, such as cluster=\"prod\"")
	flags.String("prometheus-token", "", "bearer token for the Prometheus")
	flags.String("prometheus-token-file", "", "`file` with a bearer token for the Prometheus")
	flags.String("prometheus-ca-file", "", "`file` with the CA of the Prometheus")
}

// prometheus returns nil if none is set. It connects to the cluster if it must, unless that is done already.
func (p *program) prometheus(connected *cluster.Client) (*prometheus.Client, error) {
	s := p.settings
	config := prometheus.Config{
		Address: s.Prometheus, Selector: s.PrometheusSelector,
		Token: s.PrometheusToken, TokenFile: s.PrometheusTokenFile, CAFile: s.PrometheusCAFile,
	}
	switch {
	case config.Address == "" && config.Selector+config.TokenFile+config.CAFile != "":
		return nil, errors.New("the Prometheus has settings and no address; give --prometheus")
	case config.Address == "":
		return nil, nil
	case config.IsService() && connected == nil:
		var err error
		connected, err = p.connect()
		if err != nil {
			return nil, err
		}
	}
	return prometheus.New(config, connected)
}
