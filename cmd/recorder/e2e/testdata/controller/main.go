// Command controller reconciles loaves at one version, which is fixed when it is built. It is a
// module of its own, so that controller-runtime stays out of recorder.
package main

import (
	"context"
	"log"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// version is set by the linker.
var version string

func main() {
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	if err != nil {
		log.Fatal(err)
	}
	loaf := &unstructured.Unstructured{}
	loaf.SetAPIVersion("bakery.test/" + version)
	loaf.SetKind("Loaf")
	// It only reads, and so leaves no trace on any object.
	logName := reconcile.Func(func(_ context.Context, r ctrl.Request) (ctrl.Result, error) {
		log.Println("reconciled", r.Name)
		return ctrl.Result{}, nil
	})
	if err := ctrl.NewControllerManagedBy(manager).For(loaf).Complete(logName); err != nil {
		log.Fatal(err)
	}
	log.Fatal(manager.Start(ctrl.SetupSignalHandler()))
}
