package advice

import (
	"errors"

	"recorder/snapshot"
	"recorder/snapshot/usage/audit"
	"recorder/snapshot/usage/audit/follow"
	"recorder/snapshot/usage/audit/frame"
)

func forAudit(err error) string {
	_, mixed := errors.AsType[*audit.MixedError](err)
	_, unknown := errors.AsType[*audit.UnknownClusterError](err)
	_, other := errors.AsType[*snapshot.OtherLogsError](err)
	_, tooLong := errors.AsType[*frame.RecordSizeError](err)
	switch {
	case mixed:
		return "choose one with --from-cluster"
	case unknown:
		return "give --from-cluster one of those"
	case other:
		return "a history holds one cluster, so leave these out with --from-cluster, or give --db another file"
	case tooLong:
		return "log at the Metadata level, or leave that line out"
	case errors.Is(err, frame.ErrExpansion):
		return "if it is a log, unpack it into standard input"
	case errors.Is(err, audit.ErrNoEvents):
		return "give the JSON that kube-apiserver writes, or that EKS, GKE, AKS or OpenShift export"
	case errors.Is(err, audit.ErrNoMatch):
		return "give an audit log, a folder of them, or - for standard input"
	case errors.Is(err, follow.ErrPipe):
		return "give a pipe as - on standard input"
	}
	return ""
}

// auditGapAdvice words the remedies for logs that fall short.
var auditGapAdvice = map[snapshot.Remedy]string{
	audit.FeedWholeCopy:   "ingest a whole copy of it",
	audit.FeedOlderLogs:   "ingest older logs",
	audit.FeedMissingLogs: "ingest the missing logs, give --covers with a filtered export",
	audit.FeedEveryServer: "ingest this cluster's log from every API server, give --covers with a filtered export",
	audit.WidenWindow:     "give --since 8d or more",
	audit.StopFlood:       "find the caller with `recorder clients`, and ingest the log without it into a new history",
	audit.LogReads:        "log get, list and watch of every resource",
}
