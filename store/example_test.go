package store_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"recorder/snapshot"
	"recorder/store"
)

// Record a surface twice, a week apart, and read both moments back.
func Example() {
	folder, err := os.MkdirTemp("", "history")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	ctx, path := context.Background(), filepath.Join(folder, "prod.db")

	widgets := snapshot.ResourceID{Group: "example.com", Name: "widgets"}
	for week, version := range []string{"v1beta1", "v1"} {
		observation := snapshot.Observation{
			Cluster: snapshot.Cluster{Files: true},
			Time:    time.Date(2026, time.March, 2+7*week, 12, 0, 0, 0, time.UTC),
			Surface: snapshot.NewSurface(),
		}
		observation.Surface.Install(&snapshot.Resource{
			ResourceID: widgets,
			Kind:       "Widget",
			Versions:   []snapshot.Version{{Name: version, Served: true}},
		})
		err = store.Update(ctx, path, func(w *store.Writer) error {
			_, _, err := w.Append(observation, week)
			return err
		})
		if err != nil {
			panic(err)
		}
	}

	err = store.View(ctx, path, func(r *store.Reader) error {
		timeline, err := r.Timeline()
		if err != nil {
			return err
		}
		for _, moment := range timeline.Moments {
			surface, err := r.Surface(moment.Number)
			if err != nil {
				return err
			}
			fmt.Println(moment.Time.Format(time.DateOnly), surface.Resources[widgets].Served())
		}
		return nil
	})
	if err != nil {
		panic(err)
	}
	// Output:
	// 2026-03-02 [v1beta1]
	// 2026-03-09 [v1]
}
