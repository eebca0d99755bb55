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
		Metadata metav1.ListMeta
		Items    []json.RawMessage
	}
	err := json.NewDecoder(body).Decode(&list)
	for i := 0; i < len(list.Items) && err == nil; i++ {
		err = visit(Item{Raw: list.Items[i]})
	}
	return list.Metadata, err
}

const (
	protobufMagic = "k8s\x00"
	// Field numbers in Kubernetes' protobuf envelope, and in every list type.
	envelopeObject, listMetadata, listItems = 2, 1, 2
	// maxItemBytes is far above the 3 MiB that an API server accepts for an object.
	maxItemBytes = 64 << 20
)

var errNotAList = errors.New("the answer is not a whole Kubernetes list")

// splitProtobuf holds one item in memory at a time. The generated code would hold the
// whole list, which for a cluster's pods can be hundreds of megabytes.
func splitProtobuf(body io.Reader, visit func(Item) error) (meta metav1.ListMeta, err error) {
	stream := fieldReader{Reader: bufio.NewReaderSize(body, 32<<10)}
	if _, err := stream.Discard(len(protobufMagic)); err != nil {
		return meta, err
	}
	number, size, err := stream.header()
	for ; err == nil && number != envelopeObject; number, size, err = stream.header() {
		if _, err := stream.value(size); err != nil {
			return meta, err
		}
	}
	for end := stream.offset + size; err == nil && stream.offset < end; {
		var value []byte
		if number, size, err = stream.header(); err == nil {
			value, err = stream.value(size)
		}
		switch {
		case err != nil:
		case number == listMetadata:
			err = meta.Unmarshal(value)
		case number == listItems:
			err = visit(Item{Raw: value, protobuf: true})
		}
	}
	if errors.Is(err, io.EOF) {
		return meta, errNotAList
	} else if err == nil {
		_, err = io.Copy(io.Discard, stream) // an answer left unread is cancelled, and logged so
	}
	return meta, err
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

func (r *fieldReader) value(size uint64) ([]byte, error) {
	if size > maxItemBytes {
		return nil, errNotAList
	}
	value := make([]byte, size)
	_, err := io.ReadFull(r, value)
	r.offset += size
	return value, err
}
