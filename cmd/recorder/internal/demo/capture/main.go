// Command capture takes the demo's capture from a real upgrade of Kubernetes 1.24 to 1.25.
// It must be run again when the recorder asks an API server for something new. From the
// top of the repository:
//
//	.ci/install-servers
//	go run ./cmd/recorder/internal/demo/capture
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
)

// home is the folder of this program's files, from the top of the repository.
const home = "cmd/recorder/internal/demo/capture/"

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "capture:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if _, err := os.Stat(home); err != nil {
		return fmt.Errorf("%w; run this from the top of the repository", err)
	}
	dir, err := os.MkdirTemp("", "recorder-capture")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stage, err := newStage(ctx, dir)
	if err != nil {
		return err
	}
	defer stage.Stop()
	capture, err := stage.play(ctx, story())
	if err != nil {
		return err
	}
	packed, err := capture.Encode()
	if err != nil {
		return err
	}
	return os.WriteFile(home+"../capture.json.zst", packed, 0o644)
}
