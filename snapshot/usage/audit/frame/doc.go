// Package frame finds the JSON records in an audit log, and finds its way on after a broken one.
//
// Records may stand one to a line, after a prefix, back to back or pretty-printed, alone or
// in lists, and compressed or not. The package cuts the text into chunks that are parsed in
// parallel. What a record means is left to a Decoder.
package frame
