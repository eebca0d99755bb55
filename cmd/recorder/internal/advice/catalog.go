package advice

import (
	"errors"

	"recorder/snapshot/catalog"
)

func forCatalog(err error) string {
	if _, unknown := errors.AsType[*catalog.UnknownOperatorError](err); unknown {
		return "`recorder operators --catalog` lists them all, and --crds takes any operator's files"
	}
	if _, unknown := errors.AsType[*catalog.UnknownReleaseError](err); unknown {
		return "name a release that it has, or give that release's CRDs with --crds"
	}
	return ""
}
