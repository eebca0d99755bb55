package cluster

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
)

func encodedList(t testing.TB, names ...string) []byte {
	list := metav1.PartialObjectMetadataList{Continue: "next"}
	for _, name := range names {
		list.Items = append(list.Items, metav1.PartialObjectMetadata{Name: name})
	}
	raw, err := list.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	envelope, err := (&runtime.Unknown{Kind: "PartialObjectMetadataList", Raw: raw}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return append([]byte(protobufMagic), envelope...)
}

func namesIn(body []byte) (names []string, meta metav1.ListMeta, err error) {
	meta, err = splitProtobuf(bytes.NewReader(body), func(item Item) error {
		var object metav1.PartialObjectMetadata
		err := item.Decode(&object)
		names = append(names, object.Name)
		return err
	})
	return names, meta, err
}

func TestACutOffListIsNeverTakenForAShortOne(t *testing.T) {
	want := []string{"first", "second", "third"}
	body := encodedList(t, want...)
	if got, meta, err := namesIn(body); err != nil || !slices.Equal(got, want) || meta.Continue != "next" {
		t.Fatalf("got %v, %+v, %v", got, meta, err)
	}
	for length := range body {
		if got, _, err := namesIn(body[:length]); err == nil && !slices.Equal(got, want) {
			t.Errorf("the first %d bytes pass for %v", length, got)
		}
	}
}

func FuzzSplitProtobuf(f *testing.F) {
	f.Add(encodedList(f))
	f.Add(encodedList(f, "first", "second"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if names, _, _ := namesIn(body); 2*len(names) > len(body) {
			t.Errorf("%d items from %d bytes", len(names), len(body))
		}
	})
}

func TestOnlyAListCanBeEmpty(t *testing.T) {
	for body, isList := range map[string]bool{
		`{"kind": "WidgetList", "items": null}`: true,
		`{"kind": "Widgets", "items": []}`:      true,
		`{}`:                                    false,
		`null`:                                  false,
		`{"kind": "Status", "status": "Success"}`: false,
		`<html>Sign in</html>`:                    false,
		``:                                        false,
	} {
		if _, err := splitJSON(strings.NewReader(body), nil); (err == nil) != isList {
			t.Errorf("%q gives error %v", body, err)
		}
	}
	status := bytes.Replace(encodedList(t), []byte("MetadataList"), []byte("MetadataNone"), 1)
	if _, _, err := namesIn(status); err == nil {
		t.Error("a protobuf of another kind passes for a list")
	}
}

// The end-to-end tests cause these faults on a real server. This one needs no server.
func TestAListOutlastsThrottlingAndAnExpiredPage(t *testing.T) {
	throttled := false
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch token := r.URL.Query().Get("continue"); {
		case !throttled:
			throttled = true
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case token == "":
			fmt.Fprint(w, `{"metadata": {"continue": "old"}, "items": [{"metadata": {"name": "first"}}]}`)
		case r.URL.Query().Has("resourceVersion"):
			w.WriteHeader(http.StatusBadRequest)
		case token == "old":
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"metadata": {"continue": "fresh"}, "message": "too old"}`)
		default:
			fmt.Fprint(w, `{"items": [{"metadata": {"name": "second"}}]}`)
		}
	}))
	defer server.Close()
	client, err := New(&rest.Config{Host: server.URL}, "test")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	err = client.ListMetadata(
		context.Background(),
		Listing{API: CRDs, Cached: true},
		func(meta *metav1.ObjectMeta) { names = append(names, meta.Name) },
	)
	if requests, _ := client.Traffic(); err != nil || !slices.Equal(names, []string{"first", "second"}) || requests != 4 {
		t.Errorf("got %v in %d requests: %v", names, requests, err)
	}
}
