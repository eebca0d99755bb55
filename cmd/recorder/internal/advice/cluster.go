package advice

import (
	"errors"

	"recorder/snapshot/cluster"
)

func forCluster(err error) string {
	unreachable, ok := errors.AsType[*cluster.UnreachableError](err)
	switch {
	case !ok:
		return ""
	case unreachable.Denied():
		return "log in again, or pick other credentials with --context or --kubeconfig"
	}
	return "check that it is up, or pick another with --context or --kubeconfig"
}
