// Command recorder records what a Kubernetes cluster serves over time, and says
// who breaks when an API version goes.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"recorder/cmd/recorder/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Run(ctx, os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
