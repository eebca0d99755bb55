package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
)

// The layout of bbolt's pages, from its internal/common package.
const (
	pageSize     = 4096 // fixed, so that a file is the same on every machine
	headerSize   = 16   // of a page, of an element, and of a bucket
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
	if _, err := file.ReadAt(b, page*pageSize+headerSize); err != nil {
		return meta{}, false
	}
	sum := fnv.New64a()
	sum.Write(b[:metaSize-8])
	intact := u32(b) == boltMagic && u32(b[8:]) == pageSize && u64(b[metaSize-8:]) == int64(sum.Sum64())
	return meta{root: u64(b[16:]), freelist: u64(b[32:]), pages: u64(b[40:]), tx: u64(b[48:])}, intact
}

// newestMeta returns the meta page that bbolt would use, and how many of the two are intact.
func newestMeta(file io.ReaderAt) (newest meta, intact int) {
	for page := range int64(2) {
		if m, ok := readMeta(file, page); ok {
			if intact++; intact == 1 || m.tx > newest.tx {
				newest = m
			}
		}
	}
	return newest, intact
}

// pages walks a file's page tree without bbolt, which trusts it: a cycle would overflow
// the stack, and that cannot be recovered from.
type pages struct {
	meta
	file    io.ReaderAt
	size    int64
	claimed []bool
	buffers [][]byte // one for each level of the tree
}

// checkPages makes sure that bbolt can follow every page of the file safely.
func checkPages(file *os.File) (*pages, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	newest, intact := newestMeta(file)
	if intact < 2 {
		// bbolt would fall back on the other one, and could lose the last write in silence.
		return nil, errors.New("a meta page is broken")
	}
	if newest.pages < 2 || newest.pages > info.Size()/pageSize {
		return nil, fmt.Errorf("it is cut short at %d of %d bytes", info.Size(), newest.pages*pageSize)
	}
	p := &pages{meta: newest, file: file, size: info.Size(), claimed: make([]bool, newest.pages)}
	return p, p.checkTree(p.root, nil, 0)
}

// claim accounts for pages, each of which has one use.
func (p *pages) claim(first, count int64) error {
	for id := first; id-first < count; id++ {
		if id < 2 || id >= p.pages || p.claimed[id] {
			return fmt.Errorf("page %d is out of range or used twice", id)
		}
		p.claimed[id] = true
	}
	return nil
}

// span is a page with its overflow, or the page inside an inline bucket. Only its start is read.
type span struct {
	start        []byte
	offset, size int64
}

func (p *pages) load(id int64, depth int) (span, error) {
	if err := p.claim(id, 1); err != nil {
		return span{}, err
	}
	for len(p.buffers) <= depth {
		p.buffers = append(p.buffers, make([]byte, pageSize))
	}
	start := p.buffers[depth]
	if _, err := p.file.ReadAt(start, id*pageSize); err != nil {
		return span{}, err
	}
	if u64(start) != id {
		return span{}, fmt.Errorf("page %d has the header of another", id)
	}
	overflow := u32(start[12:])
	return span{start, id * pageSize, (1 + overflow) * pageSize}, p.claim(id+1, overflow)
}

func (p *pages) slice(s span, from, length int64) ([]byte, error) {
	if length < 0 || length > s.size-from {
		return nil, s.broken()
	}
	if from+length <= int64(len(s.start)) {
		return s.start[from : from+length], nil
	}
	b := make([]byte, length)
	_, err := p.file.ReadAt(b, s.offset+from)
	return b, err
}

func (s span) broken() error { return fmt.Errorf("page %d is broken", s.offset/pageSize) }

func (p *pages) checkTree(id int64, firstKey []byte, depth int) error {
	page, err := p.load(id, depth)
	if err != nil {
		return err
	}
	return p.checkNode(page, firstKey, depth)
}

// checkNode relies on bbolt writing keys and values back to back after the elements.
func (p *pages) checkNode(page span, firstKey []byte, depth int) error {
	kind, count := u16(page.start[8:]), u16(page.start[10:])
	elements, err := p.slice(page, headerSize, count*headerSize)
	if err != nil || kind != leafPage && (kind != branchPage || count == 0) {
		return page.broken()
	}
	next := headerSize + count*headerSize
	for i := range count {
		element := elements[i*headerSize:]
		flags, position, keySize, valueSize := u32(element), u32(element[4:]), u32(element[8:]), u32(element[12:])
		if kind == branchPage {
			flags, position, keySize, valueSize = 0, u32(element), u32(element[4:]), 0
		}
		keyAt := next
		next += keySize + valueSize
		if headerSize+i*headerSize+position != keyAt || next > page.size || flags > bucketFlag {
			return page.broken()
		}
		if kind == branchPage || i == 0 {
			var key []byte
			if key, err = p.slice(page, keyAt, keySize); err != nil || i == 0 && firstKey != nil && !bytes.Equal(key, firstKey) {
				return page.broken()
			}
			if kind == branchPage {
				err = p.checkTree(u64(element[8:]), key, depth+1)
			}
		}
		if flags == bucketFlag {
			err = p.checkBucket(page, keyAt+keySize, valueSize, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pages) checkBucket(parent span, at, size int64, depth int) error {
	value, err := p.slice(parent, at, size)
	if err != nil || size < headerSize {
		return parent.broken()
	}
	if root := u64(value); root != 0 {
		return p.checkTree(root, nil, depth)
	}
	inline := value[headerSize:]
	if len(inline) < headerSize || u16(inline[8:]) != leafPage {
		return parent.broken()
	}
	return p.checkNode(span{inline, parent.offset + at + headerSize, int64(len(inline))}, nil, depth)
}

// checkFreelist makes sure that the free pages are exactly those outside the tree,
// since a writer overwrites them.
func (p *pages) checkFreelist() error {
	page, err := p.load(p.freelist, 0)
	if err != nil {
		return err
	}
	at, count := int64(headerSize), u16(page.start[10:])
	if count == longFreelist {
		at, count = at+8, u64(page.start[at:])
	}
	ids, err := p.slice(page, at, count*8)
	if err != nil || u16(page.start[8:]) != freelistPage || count < 0 || count > p.pages {
		return page.broken()
	}
	for i := range count {
		if err := p.claim(u64(ids[i*8:]), 1); err != nil {
			return err
		}
	}
	for id := int64(2); id < p.pages; id++ {
		if !p.claimed[id] {
			return fmt.Errorf("page %d is neither used nor free", id)
		}
	}
	return nil
}
