package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/util/jsonpath"

	"recorder/cmd/recorder/internal/app"
	"recorder/cmd/recorder/internal/cli"
	"recorder/snapshot"
	"recorder/snapshot/usage/audit/audittest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"recorder": func() {
		os.Exit(cli.Run(context.Background(), os.Args, cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"json":  jsonEquals,
			"crd":   writeCRD,
			"call":  logCall,
			"hum":   logHum,
			"join":  join,
		},
	})
}

// exits CODE ARGUMENT... runs recorder. A failure must be one line, with nothing on standard output.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("recorder", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
	if code == 2 && (ts.ReadFile("stdout") != "" || strings.Count(ts.ReadFile("stderr"), "\n") != 1) {
		ts.Fatalf("a failure printed more than one line")
	}
}

// json TEMPLATE VALUE compares a part of standard output, picked out as by kubectl -o jsonpath.
func jsonEquals(ts *testscript.TestScript, _ bool, args []string) {
	if !strings.HasPrefix(args[0], "{") {
		ts.Fatalf("%s is no JSONPath template; write it like {.findings[*].rule}", args[0])
	}
	var document any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	var got strings.Builder
	template := jsonpath.New("json").AllowMissingKeys(true)
	ts.Check(template.Parse(args[0]))
	ts.Check(template.Execute(&got, document))
	if got.String() != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], &got, args[1])
	}
}

// crd FILE KIND VERSION... appends a CRD of example.com. The first version is the storage version,
// a name may end in ! for deprecated, and name:field gives the version a field other than size.
func writeCRD(ts *testscript.TestScript, _ bool, args []string) {
	plural := strings.ToLower(args[1]) + "s"
	var text strings.Builder
	fmt.Fprintf(&text, "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: %s.example.com}\n"+
		"spec:\n  group: example.com\n  scope: Namespaced\n  names: {plural: %[1]s, kind: %s, shortNames: [%.2[1]s]}\n  "+
		"versions:\n", plural, args[1])
	for i, version := range args[2:] {
		version, field, _ := strings.Cut(version+":size", ":")
		field, _, _ = strings.Cut(field, ":")
		fmt.Fprintf(
			&text,
			"  - {name: %s, served: true, storage: %v, deprecated: %v, schema: {openAPIV3Schema: {type: object, properties: "+
				"{%s: {type: string}}}}}\n",
			strings.TrimSuffix(version, "!"),
			i == 0,
			strings.HasSuffix(version, "!"),
			field,
		)
	}
	appendTo(ts, args[0], text.String())
}

// call FILE AGO USER AGENT VERB GROUP/VERSION/RESOURCE [NAMESPACE] appends a request to an audit log.
func logCall(ts *testscript.TestScript, _ bool, args []string) {
	at, err := app.ParseTime(args[1], time.Now())
	ts.Check(err)
	api, namespace := strings.Split(args[5], "/"), ""
	if len(args) > 6 {
		namespace = fmt.Sprintf(`,"namespace":%q`, args[6])
	}
	appendTo(
		ts,
		args[0],
		fmt.Sprintf(`{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%d","stage":"ResponseComplete",`+
			`"verb":%q,"user":{"username":"%s"},"userAgent":"%s","objectRef":{"resource":%q,"apiGroup":%q,"apiVersion":%q%s},`+
			`"responseStatus":{"code":200},`+
			`"requestReceivedTimestamp":%q}`+"\n", at.UnixNano(), args[4], args[2], args[3], api[2], api[0], api[1], namespace,
			at.Format("2006-01-02T15:04:05.000000Z")),
	)
}

// hum FILE AGO appends what a living cluster logs from then until now.
func logHum(ts *testscript.TestScript, _ bool, args []string) {
	now := time.Now()
	from, err := app.ParseTime(args[1], now)
	ts.Check(err)
	var text strings.Builder
	ts.Check(audittest.Write(&text, audittest.Plain, audittest.Hum(snapshot.Period{From: from, To: now})))
	appendTo(ts, args[0], text.String())
}

// join FILE PART... appends files to another.
func join(ts *testscript.TestScript, _ bool, args []string) {
	for _, part := range args[1:] {
		appendTo(ts, args[0], ts.ReadFile(part))
	}
}

func appendTo(ts *testscript.TestScript, name, text string) {
	file, err := os.OpenFile(ts.MkAbs(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	ts.Check(err)
	_, err = file.WriteString(text)
	ts.Check(errors.Join(err, file.Close()))
}
