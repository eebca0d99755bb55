// Package boltpages checks the pages of a bbolt file before bbolt, which trusts them, is let near:
// a cycle would overflow the stack, and that cannot be recovered from.
package boltpages

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// PageSize is fixed, so that a file is the same on every machine.
const PageSize = 4096

// The layout of bbolt's pages, from its internal/common package.
const (
	headerSize   = 16 // of a page, of an element, and of a bucket
	metaSize     = 64
	boltMagic    = 0xED0CDAED
	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketFlag   = 0x01
	longFreelist = 0xFFFF
)

func u16(b []byte) int64 { return int64(binary.NativeEndian.Uint16(b)) }
func u32(b []byte) int64 { return int64(binary.NativeEndian.Uint32(b)) }
func u64(b []byte) int64 { return int64(binary.NativeEndian.Uint64(b)) }

// meta is the part of a meta page that the checks need.
type meta struct{ root, freelist, pages, tx int64 }

// readMeta reads meta page 0 or 1, and reports whether it is intact.
func readMeta(file io.ReaderAt, page int64) (meta, bool) {
	b := make([]byte, metaSize)
	if _, err := file.ReadAt(b, page*PageSize+headerSize); err != nil {
		return meta{}, false
	}
	sum := fnv.New64a()
	sum.Write(b[:metaSize-8])
	intact := u32(b) == boltMagic && u32(b[8:]) == PageSize && u64(b[metaSize-8:]) == int64(sum.Sum64())
	return meta{root: u64(b[16:]), freelist: u64(b[32:]), pages: u64(b[40:]), tx: u64(b[48:])}, intact
}

// newestMeta returns the meta page that bbolt would use, and how many of the two are intact.
func newestMeta(file io.ReaderAt) (newest meta, intact int) {
	for page := range int64(2) {
		m, ok := readMeta(file, page)
		if !ok {
			continue
		}
		intact++
		if intact == 1 || m.tx > newest.tx {
			newest = m
		}
	}
	return newest, intact
}

// NewestTransaction returns the id of the transaction that bbolt would read, and how many
// of the two meta pages are intact.
func NewestTransaction(file io.ReaderAt) (id int64, intact int) {
	newest, intact := newestMeta(file)
	return newest.tx, intact
}

// Tree is the pages of a file that passed Check.
type Tree struct {
	meta
	file    io.ReaderAt
	size    int64
	claimed []bool
	buffers [][]byte // one for each level of the tree
}

// Check makes sure that bbolt can follow every page of the file safely.
func Check(file *os.File) (*Tree, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	newest, intact := newestMeta(file)
	if intact < 2 {
		// bbolt would fall back on the other one, and could lose the last write in silence.
		return nil, errors.New("a meta page is broken")
	}
	if newest.pages < 2 || newest.pages > info.Size()/PageSize {
		return nil, fmt.Errorf("it is cut short at %d of %d bytes", info.Size(), newest.pages*PageSize)
	}
	t := &Tree{meta: newest, file: file, size: info.Size(), claimed: make([]bool, newest.pages)}
	return t, t.checkTree(t.root, nil, 0)
}

// FileSize is the length of the file in bytes.
func (t *Tree) FileSize() int64 { return t.size }

// claim accounts for pages, each of which has one use.
func (t *Tree) claim(first, count int64) error {
	for id := first; id-first < count; id++ {
		if id < 2 || id >= t.pages || t.claimed[id] {
			return fmt.Errorf("page %d is out of range or used twice", id)
		}
		t.claimed[id] = true
	}
	return nil
}

// span is a page with its overflow, or the page inside an inline bucket. Only its start is read.
type span struct {
	start        []byte
	offset, size int64
}

func (t *Tree) load(id int64, depth int) (span, error) {
	if err := t.claim(id, 1); err != nil {
		return span{}, err
	}
	for len(t.buffers) <= depth {
		t.buffers = append(t.buffers, make([]byte, PageSize))
	}
	start := t.buffers[depth]
	if _, err := t.file.ReadAt(start, id*PageSize); err != nil {
		return span{}, err
	}
	if u64(start) != id {
		return span{}, fmt.Errorf("page %d has the header of another", id)
	}
	overflow := u32(start[12:])
	return span{start, id * PageSize, (1 + overflow) * PageSize}, t.claim(id+1, overflow)
}

func (t *Tree) slice(s span, from, length int64) ([]byte, error) {
	if length < 0 || length > s.size-from {
		return nil, s.broken()
	}
	if from+length <= int64(len(s.start)) {
		return s.start[from : from+length], nil
	}
	b := make([]byte, length)
	_, err := t.file.ReadAt(b, s.offset+from)
	return b, err
}

func (s span) broken() error { return fmt.Errorf("page %d is broken", s.offset/PageSize) }

func (t *Tree) checkTree(id int64, firstKey []byte, depth int) error {
	page, err := t.load(id, depth)
	if err != nil {
		return err
	}
	return t.checkNode(page, firstKey, depth)
}

// element is an entry of a branch or a leaf. A branch has a child in place of flags and a value.
type element struct{ flags, position, keySize, valueSize, child int64 }

func readElement(b []byte, kind int64) element {
	if kind == branchPage {
		return element{position: u32(b), keySize: u32(b[4:]), child: u64(b[8:])}
	}
	return element{flags: u32(b), position: u32(b[4:]), keySize: u32(b[8:]), valueSize: u32(b[12:])}
}

// checkNode relies on bbolt writing keys and values back to back after the elements.
// firstKey, if set, is what the parent says that the node starts with.
func (t *Tree) checkNode(page span, firstKey []byte, depth int) error {
	kind, count := u16(page.start[8:]), u16(page.start[10:])
	isNode := kind == leafPage || kind == branchPage && count > 0
	elements, err := t.slice(page, headerSize, count*headerSize)
	if err != nil || !isNode {
		return page.broken()
	}
	keyAt := headerSize + count*headerSize
	for i := range count {
		e := readElement(elements[i*headerSize:], kind)
		end := keyAt + e.keySize + e.valueSize
		if headerSize+i*headerSize+e.position != keyAt || end > page.size || e.flags > bucketFlag {
			return page.broken()
		}
		var key []byte
		if kind == branchPage || i == 0 {
			key, err = t.slice(page, keyAt, e.keySize)
		}
		switch {
		case err != nil, i == 0 && firstKey != nil && !bytes.Equal(key, firstKey):
			return page.broken()
		case kind == branchPage:
			err = t.checkTree(e.child, key, depth+1)
		case e.flags == bucketFlag:
			err = t.checkBucket(page, keyAt+e.keySize, e.valueSize, depth+1)
		}
		if err != nil {
			return err
		}
		keyAt = end
	}
	return nil
}

func (t *Tree) checkBucket(parent span, at, size int64, depth int) error {
	value, err := t.slice(parent, at, size)
	if err != nil || size < headerSize {
		return parent.broken()
	}
	if root := u64(value); root != 0 {
		return t.checkTree(root, nil, depth)
	}
	inline := value[headerSize:]
	if len(inline) < headerSize || u16(inline[8:]) != leafPage {
		return parent.broken()
	}
	return t.checkNode(span{inline, parent.offset + at + headerSize, int64(len(inline))}, nil, depth)
}

// CheckFreelist makes sure that the free pages are exactly those outside the tree,
// since a writer overwrites them.
func (t *Tree) CheckFreelist() error {
	page, err := t.load(t.freelist, 0)
	if err != nil {
		return err
	}
	at, count := int64(headerSize), u16(page.start[10:])
	if count == longFreelist {
		at, count = at+8, u64(page.start[at:])
	}
	ids, err := t.slice(page, at, count*8)
	if err != nil || u16(page.start[8:]) != freelistPage || count < 0 || count > t.pages {
		return page.broken()
	}
	for i := range count {
		if err := t.claim(u64(ids[i*8:]), 1); err != nil {
			return err
		}
	}
	for id := int64(2); id < t.pages; id++ {
		if !t.claimed[id] {
			return fmt.Errorf("page %d is neither used nor free", id)
		}
	}
	return nil
}
