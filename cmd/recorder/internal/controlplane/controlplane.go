// Package controlplane runs a real etcd and kube-apiserver on loopback, for
// end-to-end tests, benchmarks and captures. Tests start with [ForTest].
//
// Programs are looked for in $RECORDER_TEST_BIN, which .ci/install-servers fills, and
// in envtest's folders. A context bounds only the call that it is given to: servers
// run until they are stopped, and on Linux die with the process that started them.
//
// Starting, upgrading and stopping are not safe for concurrent use. Clients are.
package controlplane

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"recorder/snapshot"
)

// ControlPlane is one cluster. The embedded APIServer is its first, and the one that Upgrade replaces.
type ControlPlane struct {
	*APIServer
	dir         string
	credentials *credentials
	etcdURL     string
	etcd        *process
	controllers *process
	servers     []*APIServer
}

// Start runs a new cluster of a release such as "1.24", with its files in dir, and
// returns once it is ready. The flags come last, so they override the harness's own.
func Start(ctx context.Context, dir, release string, apiserverFlags ...string) (*ControlPlane, error) {
	if _, err := serverProgram(release, "kube-apiserver"); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(dir, "etcd")); err == nil {
		return nil, fmt.Errorf("%s holds a cluster already; use an empty folder", dir)
	}
	c := &ControlPlane{dir: dir}
	c.credentials, err = newCredentials(dir)
	if err != nil {
		return nil, err
	}
	if err := c.startEtcd(ctx); err != nil {
		c.Stop()
		return nil, err
	}
	c.APIServer, err = c.AddAPIServer(ctx, release, apiserverFlags...)
	if err != nil {
		c.Stop()
		return nil, err
	}
	return c, nil
}

// AddAPIServer runs a further server on the same etcd, with its own port and audit log.
func (c *ControlPlane) AddAPIServer(ctx context.Context, release string, flags ...string) (*APIServer, error) {
	dir := filepath.Join(c.dir, "apiserver-"+strconv.Itoa(len(c.servers)+1))
	server, err := newAPIServer(dir, c.etcdURL, c.credentials)
	if err != nil {
		return nil, err
	}
	c.servers = append(c.servers, server)
	return server, server.Restart(ctx, release, flags...)
}

// Upgrade replaces the first API server in place, on the same port and etcd, and the
// controllers too if they run. The release may be the same, for a restart, or older,
// for a rollback. Earlier flags are not carried over.
func (c *ControlPlane) Upgrade(ctx context.Context, release string, flags ...string) error {
	if _, err := serverProgram(release, "kube-apiserver"); err != nil {
		return err
	}
	c.controllers.stop()
	if err := c.Restart(ctx, release, flags...); err != nil || c.controllers == nil {
		return err
	}
	return c.StartControllers(ctx)
}

// StopAPIServer makes the cluster unreachable until the next Upgrade. Its data stays.
func (c *ControlPlane) StopAPIServer() { c.APIServer.Stop() }

// StartControllers runs kube-controller-manager at the first API server's release, each
// controller under its own service account, and returns once it has done some work.
func (c *ControlPlane) StartControllers(ctx context.Context) error {
	program, err := serverProgram(c.release, "kube-controller-manager")
	if err != nil {
		return err
	}
	flags := []string{
		"--kubeconfig=" + c.Kubeconfig(controllerManager),
		"--leader-elect=false",
		"--secure-port=0",
		"--use-service-account-credentials",
		"--service-account-private-key-file=" + c.credentials.path(signingKey),
		"--root-ca-file=" + c.credentials.path(servingCert),
		"--flex-volume-plugin-dir=" + filepath.Join(c.dir, "volume-plugins"),
		"--kube-api-qps=200",
		"--kube-api-burst=400",
	}
	if minor, _ := snapshot.ParseMinor(c.release); minor < 22 {
		flags = append(flags, "--port=0") // or it listens on every interface
	}
	c.controllers.stop()

	// With no port there is no health check, so wait for the manager to replace something.
	const canary = "/api/v1/namespaces/kube-public/serviceaccounts/default"
	if _, err := c.admin().Do(ctx, http.MethodDelete, canary, "", nil); err != nil && StatusCode(err) != http.StatusNotFound {
		return err
	}
	c.controllers, err = start(filepath.Join(c.dir, "controllers.log"), program, flags...)
	if err != nil {
		return err
	}
	return c.controllers.await(ctx, c.answers(canary))
}

// Stop ends every process and leaves the files. It may be called again.
func (c *ControlPlane) Stop() {
	for _, p := range c.processes() {
		p.stop()
	}
}

// processes lists what was started, each before what it depends on.
func (c *ControlPlane) processes() []*process {
	processes := []*process{c.controllers}
	for _, server := range c.servers {
		processes = append(processes, server.process)
	}
	return append(processes, c.etcd)
}

func (c *ControlPlane) startEtcd(ctx context.Context) error {
	program, err := Tool("etcd")
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	c.etcdURL = "http://" + loopback + ":" + port
	c.etcd, err = start(filepath.Join(c.dir, "etcd.log"), program,
		"--data-dir="+filepath.Join(c.dir, "etcd"),
		"--listen-client-urls="+c.etcdURL,
		"--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls=http://"+loopback+":0",
		"--unsafe-no-fsync",
		"--quota-backend-bytes=4000000000",
		// A lone member sits out an election timeout before it leads.
		"--heartbeat-interval=20",
		"--election-timeout=100",
	)
	if err != nil {
		return err
	}
	return c.etcd.await(ctx, func(ctx context.Context) error {
		client := Client{http: http.DefaultClient, url: c.etcdURL}
		_, err := client.Get(ctx, "/health")
		return err
	})
}
