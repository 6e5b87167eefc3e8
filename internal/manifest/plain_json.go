package manifest

import (
	"bytes"
	"unsafe"

	"github.com/tidwall/gjson"
)

// plainJSON recognises in one pass what nearly every document of a snapshot is: one valid JSON object that has no repeated key and
// no fraction. Most of a pod is written as in the pod before it, and is then only compared. The zero value is ready for use.
type plainJSON struct {
	root place
	// places counts those below the root.
	places int
	text   []byte
	// keys are those of the objects that are open.
	keys []span
	// top are the keys of the document itself.
	top []span
}

// mostPlaces and longestMember bound the memory of a plainJSON.
const mostPlaces, longestMember = 4096, 4096

// place is a position in a document, such as the third member of the second member.
type place struct {
	// last is the member or item that was last found plain there, with the comma or bracket after it.
	last      []byte
	keyLength int
	below     []*place
}

// accepts takes a text without blanks around it, and no deeper than the limit.
func (j *plainJSON) accepts(text []byte) bool {
	j.text, j.keys, j.top = text, j.keys[:0], j.top[:0]
	defer func() { j.text = nil }()
	return len(text) > 0 && text[0] == '{' && j.members(0, &j.root) == len(text)
}

// field returns a member of the text that was accepted last, without the search for its end. The key is in quotes.
func (j *plainJSON) field(text []byte, key string) gjson.Result {
	for _, at := range j.top {
		if string(text[at.start:at.end]) == key {
			value := bytes.TrimLeft(text[at.end:], whitespace+":")
			// As in Document.Object, the text need not be copied.
			return gjson.Parse(unsafe.String(unsafe.SliceData(value), len(value)))
		}
	}
	return gjson.Result{}
}

// The methods below take the offset at which something starts, and return the one after it. Past a fault that is failed.
const failed = -1

func (j *plainJSON) byteAt(at int) byte {
	if uint(at) < uint(len(j.text)) {
		return j.text[at]
	}
	return 0
}

func (j *plainJSON) blanks(at int) int {
	for char := j.byteAt(at); char == ' ' || char == '\n' || char == '\t' || char == '\r'; char = j.byteAt(at) {
		at++
	}
	return at
}

// child returns nil where nothing is remembered.
func (j *plainJSON) child(of *place, index int) *place {
	if of != nil && index == len(of.below) && j.places < mostPlaces {
		j.places++
		of.below = append(of.below, &place{})
	}
	if of == nil || index >= len(of.below) {
		return nil
	}
	return of.below[index]
}

// members reads an object or a list.
func (j *plainJSON) members(at int, own *place) int {
	isObject, closer, firstKey := j.text[at] == '{', byte(']'), len(j.keys)
	if isObject {
		closer = '}'
	}
	if at = j.blanks(at + 1); j.byteAt(at) == closer {
		return at + 1
	}
	for index := 0; ; index++ {
		start, here, keyLength := j.blanks(at), j.child(own, index), 0
		if here != nil && len(here.last) > 0 && isObject == (here.keyLength > 0) && bytes.HasPrefix(j.text[start:], here.last) {
			at, keyLength = start+len(here.last), here.keyLength
		} else if at, keyLength = j.member(start, isObject, here); at == failed {
			return failed
		}
		if isObject {
			j.keys = append(j.keys, span{start, start + keyLength})
		}
		if j.text[at-1] != ',' {
			break
		}
	}
	if own == &j.root {
		j.top = append(j.top[:0], j.keys...)
	}
	_, again := repeatedSpan(j.text, j.keys[firstKey:])
	if j.keys = j.keys[:firstKey]; again > 0 || j.text[at-1] != closer {
		return failed
	}
	return at
}

// member reads a value, with its key if it has one, and with the byte that ends it.
func (j *plainJSON) member(start int, hasKey bool, here *place) (at, keyLength int) {
	if at = start; hasKey {
		at = j.quoted(start)
		if keyLength, at = at-start, j.blanks(at); j.byteAt(at) != ':' {
			return failed, 0
		}
		at = j.blanks(at + 1)
	}
	at = j.blanks(j.value(at, here))
	if char := j.byteAt(at); char != ',' && char != '}' && char != ']' {
		return failed, 0
	}
	if at++; here != nil && at-start <= longestMember {
		here.last, here.keyLength = append(here.last[:0], j.text[start:at]...), keyLength
	}
	return at, keyLength
}

func (j *plainJSON) value(at int, own *place) int {
	switch j.byteAt(at) {
	case '{', '[':
		return j.members(at, own)
	case '"':
		return j.quoted(at)
	case 't':
		return j.word(at, "true")
	case 'f':
		return j.word(at, "false")
	case 'n':
		return j.word(at, "null")
	case '-':
		at++
	}
	end := at
	for '0' <= j.byteAt(end) && j.byteAt(end) <= '9' {
		end++
	}
	if end == at || end > at+1 && j.text[at] == '0' {
		return failed
	}
	return end
}

func (j *plainJSON) word(at int, word string) int {
	if !bytes.HasPrefix(j.text[at:], []byte(word)) {
		return failed
	}
	return at + len(word)
}

func (j *plainJSON) quoted(at int) int {
	if j.byteAt(at) != '"' {
		return failed
	}
	text := j.text
	for at++; at < len(text); at++ {
		switch char := text[at]; {
		case char > '"' && char != '\\':
		case char == '"':
			return at + 1
		case char < ' ':
			return failed
		case char == '\\':
			length := j.escapeLength(at + 1)
			if at += length; length == 0 {
				return failed
			}
		}
	}
	return failed
}

// escapeLength is that of what follows a backslash, or 0.
func (j *plainJSON) escapeLength(at int) int {
	if char := j.byteAt(at); char != 'u' {
		return min(bytes.IndexByte([]byte(`"\/bfnrt`), char)+1, 1)
	}
	for i := range 4 {
		if bytes.IndexByte([]byte("0123456789abcdefABCDEF"), j.byteAt(at+1+i)) < 0 {
			return 0
		}
	}
	return len("u0000")
}
