package cluster

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Accept headers. Each falls back to JSON, which is all that some aggregated servers speak.
const (
	JSON     = "application/json"
	Protobuf = protobufType + "," + JSON
	Metadata = protobufType + asMetadata + "," + JSON + asMetadata + "," + JSON

	protobufType = "application/vnd.kubernetes.protobuf"
	asMetadata   = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

// Message is a Kubernetes type that decodes from protobuf as well as from JSON.
type Message interface{ Unmarshal([]byte) error }

// Item is one encoded object.
type Item struct {
	Raw      []byte
	protobuf bool
}

// Decode fills an object.
func (i Item) Decode(into Message) error {
	if i.protobuf {
		return into.Unmarshal(i.Raw)
	}
	return json.Unmarshal(i.Raw, into)
}

// Decode fills an object from the body.
func (r Response) Decode(into Message) error {
	if !isProtobuf(r.contentType) {
		return json.Unmarshal(r.Body, into)
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(bytes.TrimPrefix(r.Body, []byte(protobufMagic))); err != nil {
		return err
	}
	return into.Unmarshal(envelope.Raw)
}

func isProtobuf(contentType string) bool { return strings.HasPrefix(contentType, protobufType) }

func splitJSON(body io.Reader, visit func(Item) error) (metav1.ListMeta, error) {
	var list struct {
		Kind     string
		Metadata metav1.ListMeta
		Items    []json.RawMessage
	}
	if err := json.NewDecoder(body).Decode(&list); err != nil {
		// The decoder's own message may quote the body.
		if _, malformed := errors.AsType[*json.SyntaxError](err); malformed || errors.Is(err, io.EOF) {
			return metav1.ListMeta{}, errNotAList
		}
		return metav1.ListMeta{}, err
	}
	// A proxy's own JSON, or a Status, would pass for a list of nothing. A CRD may give its list any kind.
	if list.Items == nil && !isListKind(list.Kind) {
		return metav1.ListMeta{}, errNotAList
	}
	for _, item := range list.Items {
		if err := visit(Item{Raw: item}); err != nil {
			return list.Metadata, err
		}
	}
	return list.Metadata, nil
}

func isListKind(kind string) bool { return strings.HasSuffix(kind, "List") }

const (
	protobufMagic = "k8s\x00"
	// Field numbers in Kubernetes' protobuf envelope, and in every list type.
	envelopeType, envelopeObject = 1, 2
	listMetadata, listItems      = 1, 2
	// maxItemBytes is far above the 3 MiB that an API server accepts for an object.
	maxItemBytes = 64 << 20
)

var errNotAList = errors.New("the answer is not a whole Kubernetes list")

// splitProtobuf holds one item in memory at a time. The generated code would hold the
// whole list, which for a cluster's pods can be hundreds of megabytes.
func splitProtobuf(body io.Reader, visit func(Item) error) (metav1.ListMeta, error) {
	stream := &fieldReader{Reader: bufio.NewReaderSize(body, 32<<10)}
	meta, err := stream.list(visit)
	if errors.Is(err, io.EOF) {
		return meta, errNotAList
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stream) // an answer left unread is cancelled, and logged so
	}
	return meta, err
}

func (r *fieldReader) list(visit func(Item) error) (meta metav1.ListMeta, err error) {
	size, err := r.openEnvelope()
	if err != nil {
		return meta, err
	}
	for end := r.offset + size; r.offset < end; {
		number, value, err := r.field()
		if err != nil {
			return meta, err
		}
		switch number {
		case listMetadata:
			err = meta.Unmarshal(value)
		case listItems:
			err = visit(Item{Raw: value, protobuf: true})
		}
		if err != nil {
			return meta, err
		}
	}
	return meta, nil
}

// openEnvelope reads up to the list itself, and returns its size.
func (r *fieldReader) openEnvelope() (size uint64, err error) {
	if _, err := r.Discard(len(protobufMagic)); err != nil {
		return 0, err
	}
	number, value, err := r.field()
	if err != nil {
		return 0, err
	}
	var kind runtime.TypeMeta
	if number != envelopeType || kind.Unmarshal(value) != nil || !isListKind(kind.Kind) {
		return 0, errNotAList
	}
	number, size, err = r.header()
	if err == nil && number != envelopeObject {
		return 0, errNotAList
	}
	return size, err
}

// fieldReader reads length-delimited fields, the only kind in an envelope or a list.
type fieldReader struct {
	*bufio.Reader
	offset uint64
}

func (r *fieldReader) ReadByte() (byte, error) {
	r.offset++
	return r.Reader.ReadByte()
}

func (r *fieldReader) header() (number, size uint64, err error) {
	const lengthDelimited = 2
	tag, err := binary.ReadUvarint(r)
	if err != nil {
		return 0, 0, err
	}
	if tag&7 != lengthDelimited {
		return 0, 0, errNotAList
	}
	size, err = binary.ReadUvarint(r)
	return tag >> 3, size, err
}

func (r *fieldReader) field() (number uint64, value []byte, err error) {
	number, size, err := r.header()
	if err != nil {
		return 0, nil, err
	}
	if size > maxItemBytes {
		return 0, nil, errNotAList
	}
	value = make([]byte, size)
	_, err = io.ReadFull(r, value)
	r.offset += size
	return number, value, err
}
