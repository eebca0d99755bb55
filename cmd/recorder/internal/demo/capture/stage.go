package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/controlplane"
	"recorder/cmd/recorder/internal/demo"
	"recorder/snapshot"
)

// auditPolicy leaves out the API server's calls to itself and the harness's, which would be most of the capture.
const auditPolicy = "--audit-policy-file=" + home + "audit-policy.yaml"

// stage is the cluster on which the story is played.
type stage struct {
	*controlplane.ControlPlane
	dir string
	// logged is how much of the audit log earlier rounds hold.
	logged int
}

func newStage(ctx context.Context, dir string) (*stage, error) {
	plane, err := controlplane.Start(ctx, filepath.Join(dir, "cluster"), "1.24", auditPolicy)
	return &stage{ControlPlane: plane, dir: dir}, err
}

func (s *stage) play(ctx context.Context, scenes []scene) (demo.Capture, error) {
	if err := s.tool(ctx, "kubectl", s.Kubeconfig(controlplane.Admin), "apply", "--server-side", "-f", home+"cluster.yaml"); err != nil {
		return nil, err
	}
	var capture demo.Capture
	start := nextSecond()
	for i, scene := range scenes {
		round, err := s.round(ctx, scene)
		if err != nil {
			return nil, fmt.Errorf("round %d: %w", i, err)
		}
		round.From, round.To = start, nextSecond()
		log, err := os.ReadFile(s.AuditLog())
		if err != nil {
			return nil, err
		}
		round.Audit, s.logged = string(log[s.logged:]), len(log)
		capture, start = append(capture, round), round.To
	}
	return capture, nil
}

// nextSecond waits for the start of a second, and returns it.
func nextSecond() time.Time {
	next := time.Now().UTC().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(next))
	return next
}

func (s *stage) round(ctx context.Context, scene scene) (demo.Round, error) {
	if err := s.change(ctx, scene); err != nil {
		return demo.Round{}, err
	}
	for _, calls := range scene.calls {
		if err := s.call(ctx, calls); err != nil {
			return demo.Round{}, err
		}
	}
	if !scene.snapshot {
		return demo.Round{}, nil
	}
	config, err := s.account(ctx, "infra", snapshot.OwnAgent, "demo")
	if err != nil {
		return demo.Round{}, err
	}
	tap := &tap{answers: demo.Answers{}}
	config.Wrap(tap.wrap)
	history := app.History{Path: filepath.Join(s.dir, "history.db"), Now: time.Now}
	err = demo.Snapshot(ctx, history, config, scene.label)
	if err == nil && scene.predict {
		_, err = demo.Predict(ctx, history, config)
	}
	return demo.Round{Answers: tap.answers, Label: scene.label}, err
}

func (s *stage) change(ctx context.Context, scene scene) error {
	if scene.upgrade != "" {
		if err := s.Upgrade(ctx, scene.upgrade, auditPolicy); err != nil {
			return err
		}
	}
	pipeline, err := s.ServiceAccountKubeconfig(ctx, "infra", "release-pipeline")
	if err != nil {
		return err
	}
	var commands [][]string
	if scene.operator != "" {
		commands = append(commands,
			[]string{"kubectl", "apply", "--server-side", "-f", home + "operator/" + scene.operator + ".yaml"},
			[]string{"kubectl", "wait", "--for=condition=Established", "crd", "--all"})
	}
	if scene.objects != "" {
		commands = append(commands, []string{"kubectl", "apply", "--server-side", "-f", home + scene.objects})
	}
	for _, chart := range scene.charts {
		commands = append(commands, []string{"helm", "install", "--namespace=mall", chart, home + "charts/" + chart})
	}
	for _, command := range commands {
		if err := s.tool(ctx, command[0], pipeline, command[1:]...); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) tool(ctx context.Context, name, kubeconfig string, args ...string) error {
	program, err := controlplane.Tool(name)
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, program, args...)
	command.Env = []string{"HOME=" + s.dir, "KUBECONFIG=" + kubeconfig, "TZ=UTC"}
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w: %s", name, strings.Join(args, " "), err, output)
	}
	return nil
}

// account signs a program in as the service account of its name.
func (s *stage) account(ctx context.Context, namespace, program, build string) (*rest.Config, error) {
	kubeconfig, err := s.ServiceAccountKubeconfig(ctx, namespace, program)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err == nil {
		config.UserAgent = program + "/" + build
	}
	return config, err
}

// call accepts a 404, which is what a client gets that was not migrated in time.
func (s *stage) call(ctx context.Context, calls calls) error {
	config, err := s.account(ctx, calls.namespace, calls.program, calls.build)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	for range calls.times {
		response, err := client.Get(config.Host + calls.path)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound {
			return fmt.Errorf("%s: %s: %s", calls.path, response.Status, body)
		}
	}
	return nil
}
