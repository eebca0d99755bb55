package frame

// Record is the text of one JSON object. It is valid until the Decoder's next Flush.
type Record struct {
	Text []byte
	// Prefix is what stands before it on its line, such as a time or a node's name.
	Prefix []byte
	// InNamedList is set for a record in one of the Lists.
	InNamedList bool
}

// Decoder takes the records of one goroutine.
type Decoder interface {
	// Decode keeps a record's events, and returns a fault for each that it cannot use.
	// It keeps nothing and reports false if the text is not one JSON value, or holds one of the Lists.
	Decode(Record) (faults []Fault, isRecord bool)
	// DecodeCut is given a line that breaks off. It reports whether enough was left to keep.
	DecodeCut(Record) bool
	// Flush ends a chunk.
	Flush() error
}

// Lists are the members under which an object holds further records. A Decoder embeds them in what it decodes.
type Lists struct {
	Items   isArray `json:"items"`
	Events  isArray `json:"events"`
	Records isArray `json:"records"`
}

// Any reports whether the object had one of the lists.
func (l Lists) Any() bool { return bool(l.Items || l.Events || l.Records) }

func namesList(quoted []byte) bool {
	return string(quoted) == `"items"` || string(quoted) == `"events"` || string(quoted) == `"records"`
}

type isArray bool

func (a *isArray) UnmarshalJSON(value []byte) error {
	*a = value[0] == '['
	return nil
}
