//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"

	"recorder/cmd/recorder/internal/controlplane"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

// duckQuery asks what ingest answers: who called what, how often and when. It reads only the fields needed.
const duckQuery = `SELECT "user".username, userAgent, objectRef.apiGroup, objectRef.apiVersion, objectRef.resource, verb,
count(*), min(requestReceivedTimestamp), max(requestReceivedTimestamp)
FROM read_json('%s', format = 'newline_delimited', columns = {stage: 'VARCHAR', verb: 'VARCHAR', userAgent: 'VARCHAR',
requestReceivedTimestamp: 'VARCHAR', 'user': 'STRUCT(username VARCHAR)',
objectRef: 'STRUCT(apiGroup VARCHAR, apiVersion VARCHAR, resource VARCHAR)'})
WHERE stage = 'ResponseComplete' AND objectRef IS NOT NULL GROUP BY ALL`

// jqFields are the same fields. The filters print them and count nothing, which favours jq.
const jqFields = `[.user.username, .userAgent, .objectRef.apiGroup, .objectRef.apiVersion, .objectRef.resource, .verb] | @tsv`

var jqFilters = []struct {
	shape  audittest.Shape
	filter []string
}{
	{audittest.Array, []string{".[] | " + jqFields}},
	{audittest.EventList, []string{".items[] | " + jqFields}},
	{audittest.EKSQuery, []string{".events[].message | fromjson | " + jqFields}},
	{audittest.EKSExport, []string{"-R", `.[index("{"):] | fromjson | ` + jqFields}},
	{audittest.EKSFirehose, []string{".logEvents[].message | fromjson? | " + jqFields}},
	{audittest.GKEArray, []string{".[].protoPayload | [.authenticationInfo.principalEmail, " +
		".requestMetadata.callerSuppliedUserAgent, .resourceName, .methodName] | @tsv"}},
	{audittest.AKSEventHub, []string{".records[].properties.log | fromjson? | " + jqFields}},
	{audittest.AKSRows, []string{`(.[]? | objects | select(.Verb)) // . | [.User.username, .UserAgent, ` +
		`.ObjectRef.apiGroup, .ObjectRef.apiVersion, .ObjectRef.resource, .Verb] | @tsv`}},
	{audittest.OpenShift, []string{"-R", `.[index("{"):] | fromjson | ` + jqFields}},
}

func (b *bench) audit(ctx context.Context) error {
	duckdb, duckErr := controlplane.Tool("duckdb")
	jq, jqErr := controlplane.Tool("jq")
	if err := errors.Join(duckErr, jqErr); err != nil {
		return err
	}
	ingest := func(log, what string, megabytes int) job {
		return b.recorderJob("h.db", "ingest", log).named(fmt.Sprintf("`ingest` of %d MB, %s", megabytes, what)).afresh(b.path("h.db"))
	}
	query := func(path string) job {
		return job{name: "DuckDB", argv: []string{duckdb, "-csv", "-c", fmt.Sprintf(duckQuery, path)}}
	}
	if b.auditLog != "" {
		info, err := os.Stat(b.auditLog)
		if err == nil {
			err = b.compare(ctx, ingest(b.auditLog, "given", int(info.Size()/1e6)), query(b.auditLog))
		}
		if err != nil {
			return err
		}
	}
	for _, log := range []struct{ name, what string }{{"audit.log", "plain"}, {"audit.log.gz", "gzip"}} {
		path, megabytes := b.path(log.name), b.scaled(1000)
		err := b.writeLog(path, audittest.Plain, megabytes, log.what == "gzip")
		if err == nil {
			err = b.compare(ctx, ingest(path, log.what, megabytes), query(path))
		}
		if err := errors.Join(err, os.Remove(path)); err != nil {
			return err
		}
	}
	for _, other := range jqFilters {
		path, megabytes := b.path("export.json"), b.scaled(200)
		if err := b.writeLog(path, other.shape, megabytes, false); err != nil {
			return err
		}
		baseline := job{name: "jq", argv: append(append([]string{jq, "-r"}, other.filter...), path)}
		if err := b.compare(ctx, ingest(path, string(other.shape), megabytes), baseline); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) writeLog(path string, shape audittest.Shape, megabytes int, zipped bool) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Sync(), file.Close()) }()
	var out io.Writer = file
	if zipped {
		zipper := gzip.NewWriter(file)
		defer func() { err = errors.Join(err, zipper.Close()) }()
		out = zipper
	}
	now, buffered := time.Now().UTC(), bufio.NewWriterSize(out, 1<<20)
	month := snapshot.Period{From: now.AddDate(0, 0, -30), To: now}
	return errors.Join(audittest.Generate(buffered, shape, b.seed, month, int64(megabytes)*1e6), buffered.Flush())
}
