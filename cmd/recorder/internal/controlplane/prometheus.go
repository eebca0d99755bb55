package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

// Prometheus is a real one, on loopback.
type Prometheus struct {
	URL     string
	process *process
}

// StartPrometheus runs one with its files in dir. It scrapes the servers each second, and labels their series cluster="scraped".
func StartPrometheus(ctx context.Context, dir string, servers ...*APIServer) (*Prometheus, error) {
	program, err := Tool("prometheus")
	if err != nil {
		return nil, err
	}
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "prometheus.yaml")
	if err := os.WriteFile(config, scrapeConfig(servers), 0o600); err != nil {
		return nil, err
	}
	p := &Prometheus{URL: "http://" + loopback + ":" + port}
	p.process, err = start(filepath.Join(dir, "prometheus.log"), program,
		"--config.file="+config,
		"--web.listen-address="+loopback+":"+port,
		"--web.enable-remote-write-receiver",
		"--storage.tsdb.path="+filepath.Join(dir, "prometheus"),
		"--storage.tsdb.retention.time=1y",
		// It takes samples that are up to half a block old.
		"--storage.tsdb.min-block-duration=100d",
		"--storage.tsdb.max-block-duration=100d",
	)
	if err != nil {
		return nil, err
	}
	return p, p.process.await(ctx, func(ctx context.Context) error {
		_, err := p.Get(ctx, "/-/ready")
		return err
	})
}

func scrapeConfig(servers []*APIServer) []byte {
	if len(servers) == 0 {
		return nil
	}
	credentials := servers[0].credentials
	config := fmt.Appendf(nil, `scrape_configs:
  - job_name: apiserver
    scrape_interval: 1s
    scheme: https
    tls_config: {ca_file: %q}
    authorization: {credentials: %q}
    metric_relabel_configs:
      - {action: drop, source_labels: [__name__], regex: ".*_(bucket|sum|count)"}
    static_configs:
`, credentials.path(servingCert), credentials.tokens[Admin])
	for _, server := range servers {
		config = fmt.Appendf(config, "      - {targets: [%q], labels: {cluster: scraped}}\n", loopback+":"+server.port)
	}
	return config
}

// Get returns the body of one of its pages.
func (p *Prometheus) Get(ctx context.Context, path string) ([]byte, error) {
	client := Client{http: http.DefaultClient, url: p.URL}
	return client.Get(ctx, path)
}

// Stop ends it.
func (p *Prometheus) Stop() { p.process.stop() }

// Point is one sample of a series.
type Point struct {
	Time  time.Time
	Value float64
}

// Backfill writes the past of one series, oldest first. The labels include __name__.
func (p *Prometheus) Backfill(ctx context.Context, labels map[string]string, points []Point) error {
	// The message is a WriteRequest of the remote-write protocol, with one TimeSeries.
	field := func(message []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(message, number, protowire.BytesType), value)
	}
	var series, sample []byte
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if labels[name] != "" {
			series = field(series, 1, field(field(nil, 1, []byte(name)), 2, []byte(labels[name])))
		}
	}
	for _, point := range points {
		sample = protowire.AppendFixed64(protowire.AppendTag(sample[:0], 1, protowire.Fixed64Type), math.Float64bits(point.Value))
		sample = protowire.AppendVarint(protowire.AppendTag(sample, 2, protowire.VarintType), uint64(point.Time.UnixMilli()))
		series = field(series, 2, sample)
	}
	body := bytes.NewReader(snappy.Encode(nil, field(nil, 1, series)))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.URL+"/api/v1/write", body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-protobuf")
	request.Header.Set("Content-Encoding", "snappy")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode/100 != 2 {
		return &StatusError{Method: request.Method, Path: request.URL.Path, Code: response.StatusCode, Body: string(answer)}
	}
	return nil
}
