//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"recorder/cmd/recorder/internal/controlplane"
)

const (
	chartDir       = "../deploy/chart"
	chartNamespace = "monitoring"
)

// chartCluster is a real API server with a namespace that enforces the restricted Pod Security level.
type chartCluster struct {
	*controlplane.ControlPlane
	t *testing.T
}

func newChartCluster(t *testing.T, release string) chartCluster {
	c := chartCluster{controlplane.ForTest(t, release), t}
	c.kubectl("", "create", "namespace", chartNamespace)
	c.kubectl("", "label", "namespace", chartNamespace, "pod-security.kubernetes.io/enforce=restricted")
	return c
}

// tool prepares kubectl or helm, as the cluster's administrator.
func (c chartCluster) tool(name, stdin string, args ...string) *exec.Cmd {
	cmd := exec.Command(controlplane.ToolForTest(c.t, name), append([]string{"--namespace", chartNamespace}, args...)...)
	cmd.Env = []string{"HOME=" + c.t.TempDir(), "KUBECONFIG=" + c.Kubeconfig(controlplane.Admin)}
	cmd.Stdin = strings.NewReader(stdin)
	return cmd
}

func (c chartCluster) kubectl(stdin string, args ...string) string {
	c.t.Helper()
	return chartOutput(c.t, c.tool("kubectl", stdin, args...))
}

func (c chartCluster) install(values string) {
	c.t.Helper()
	chartOutput(
		c.t,
		c.tool("helm", values, "upgrade", "--install", "recorder", chartDir, "--set", "image.repository=recorder", "--values", "-"),
	)
}

func chartGet[T any](c chartCluster, kind, name string) (object T) {
	c.t.Helper()
	controlplane.Check(c.t, yaml.Unmarshal([]byte(c.kubectl("", "get", kind, name, "-o", "json")), &object))
	return object
}

func chartReadYAML[T any](t *testing.T, path string) (content T) {
	text, err := os.ReadFile(path)
	controlplane.Check(t, err)
	controlplane.Check(t, yaml.Unmarshal(text, &content))
	return content
}

// chartOutput ends the test if a program fails.
func chartOutput(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// chartPod is the installed Deployment's container, as a process on this machine.
type chartPod struct {
	*cli
	// addresses has, for the name of each container port, the loopback address that stands for it.
	addresses map[string]string
	// stop ends the daemon as a kubelet would, and expects exit code 0.
	stop func()
}

// start does a kubelet's work with what the API server holds: volumes become folders, ports move
// to loopback, and the daemon has the service account's token. It returns when the probes pass.
func (c chartCluster) start() chartPod {
	t := c.t
	t.Helper()
	spec := chartGet[apps.Deployment](c, "deployment", "recorder").Spec.Template.Spec
	container := spec.Containers[0]
	kubeconfig, err := c.ServiceAccountKubeconfig(t.Context(), chartNamespace, spec.ServiceAccountName)
	controlplane.Check(t, err)
	pod := chartPod{cli: newCLI(t, kubeconfig), addresses: map[string]string{}}

	var moves []string
	for _, port := range container.Ports {
		pod.addresses[port.Name] = chartFreeAddress(t)
		moves = append(moves, fmt.Sprintf(":%d", port.ContainerPort), pod.addresses[port.Name])
	}
	for _, mount := range container.VolumeMounts {
		// /tmp is left alone, since the test's own paths lie under it.
		if mount.MountPath != "/tmp" {
			moves = append(moves, mount.MountPath+"/", filepath.Join(pod.dir, mount.Name)+"/")
		}
	}
	move := strings.NewReplacer(moves...).Replace
	for _, volume := range spec.Volumes {
		controlplane.Check(t, os.Mkdir(filepath.Join(pod.dir, volume.Name), 0o700))
		for name, content := range c.filesOf(volume, move) {
			controlplane.Check(t, os.WriteFile(filepath.Join(pod.dir, volume.Name, name), []byte(content), 0o400))
		}
	}
	for _, variable := range container.Env {
		value := move(variable.Value)
		if variable.ValueFrom != nil {
			value = c.secret(variable.ValueFrom.SecretKeyRef.Name, variable.ValueFrom.SecretKeyRef.Key)
		}
		pod.env = append(pod.env, variable.Name+"="+value)
	}
	pod.db = move("/data/history.db")

	var log bytes.Buffer
	daemon := exec.Command(binary, container.Args...)
	daemon.Dir, daemon.Env, daemon.Stderr = pod.dir, pod.env, &log
	controlplane.Check(t, daemon.Start())
	pod.stop = func() {
		if daemon.ProcessState != nil {
			return
		}
		_ = daemon.Process.Signal(syscall.SIGTERM)
		if err := daemon.Wait(); err != nil || t.Failed() {
			t.Errorf("the daemon ended with %v:\n%s", err, &log)
		}
	}
	t.Cleanup(pod.stop)
	for _, probe := range []*core.Probe{container.LivenessProbe, container.ReadinessProbe} {
		pod.await(probe.HTTPGet.Port.StrVal, probe.HTTPGet.Path, "ok")
	}
	return pod
}

func (c chartCluster) filesOf(volume core.Volume, move func(string) string) map[string]string {
	files := map[string]string{}
	if volume.ConfigMap != nil {
		for name, content := range chartGet[core.ConfigMap](c, "configmap", volume.ConfigMap.Name).Data {
			files[name] = move(content)
		}
	}
	if volume.PersistentVolumeClaim != nil {
		c.kubectl("", "get", "persistentvolumeclaim", volume.PersistentVolumeClaim.ClaimName)
	}
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			for _, item := range source.Secret.Items {
				files[item.Path] = c.secret(source.Secret.Name, item.Key)
			}
		}
	}
	return files
}

func (c chartCluster) secret(name, key string) string {
	return string(chartGet[core.Secret](c, "secret", name).Data[key])
}

func chartFreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	controlplane.Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// await returns the first successful answer that holds every wanted text.
func (p chartPod) await(port, path string, wanted ...string) string {
	p.t.Helper()
	var last string
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		response, err := http.Get("http://" + p.addresses[port] + path)
		if err != nil {
			last = err.Error()
			continue
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		last = string(body)
		found := response.StatusCode == http.StatusOK
		for _, text := range wanted {
			found = found && strings.Contains(last, text)
		}
		if found {
			return last
		}
	}
	p.t.Fatalf("%s never held %q; last:\n%s", path, wanted, last)
	return ""
}

// awaitSources takes pairs of a source and the state that its coverage must reach.
func (p chartPod) awaitSources(pairs ...string) string {
	p.t.Helper()
	var series []string
	for i := 0; i < len(pairs); i += 2 {
		series = append(series, fmt.Sprintf("recorder_source_state{source=%q,state=%q} 1", pairs[i], pairs[i+1]))
	}
	return p.await("http", "/metrics", series...)
}
