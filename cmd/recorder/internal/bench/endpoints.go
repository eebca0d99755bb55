//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"time"
)

// endpoints times each of a daemon's pages.
func (b *bench) endpoints(ctx context.Context, kubeconfig string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := listener.Addr().String()
	j := b.recorderJob("h.db", "run", "--listen", address, "--kubeconfig", kubeconfig, "--retention", "0")
	daemon := exec.CommandContext(ctx, j.argv[0], j.argv[1:]...)
	if err := errors.Join(listener.Close(), daemon.Start()); err != nil {
		return err
	}
	defer func() { _, _ = daemon.Process.Signal(os.Interrupt), daemon.Wait() }()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, err := fetch(address + "/readyz"); err == nil {
			break
		} else if time.Now().After(deadline) {
			return err
		}
	}
	for _, path := range []string{"/", "/history", "/metrics", "/healthz", "/readyz"} {
		samples := make([]sample, b.runs)
		for i := range samples {
			samples[i], err = fetch(address + path)
			if err != nil {
				return err
			}
		}
		taken := summarize(samples)
		fmt.Printf("- `GET %s`: %.1f ms, %d bytes\n", path, taken.Wall.Seconds()*1000, taken.Bytes)
	}
	remote := b.recorderJob("h.db", "versions", "--db", "http://"+address)
	taken, err := b.once(ctx, remote)
	fmt.Printf("- `versions --db URL`: %d ms\n", taken.Wall.Milliseconds())
	return err
}

func fetch(address string) (sample, error) {
	started := time.Now()
	response, err := http.Get("http://" + address)
	if err != nil {
		return sample{}, err
	}
	defer response.Body.Close()
	size, err := io.Copy(io.Discard, response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", address, response.Status)
	}
	return sample{Wall: time.Since(started), Bytes: size}, err
}
