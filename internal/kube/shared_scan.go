package kube

import (
	"hash/maphash"
	"reflect"

	strictjson "sigs.k8s.io/json"
)

// maxKnown bounds the values that are remembered of one field. Replicas are listed side by side, so a few are enough.
const maxKnown = 256

// scan walks valid JSON for a SharingDecoder. Its methods report whether they understood what they read.
type scan struct {
	data       []byte
	at         int
	sawUnknown bool
	// strings holds recent strings by their hash.
	strings [1024]string
}

var stringSeed = maphash.MakeSeed()

// next passes blanks and separators, and returns the first byte of the next token.
func (s *scan) next() byte {
	for at, data := s.at, s.data; ; at++ {
		if char := data[at]; char > ' ' && char != ',' && char != ':' {
			s.at = at
			return char
		}
	}
}

// value decodes the next value into a target that is zero.
func (s *scan) value(p *place, target reflect.Value) bool {
	switch first := s.next(); {
	case p.method == unread:
		s.skip()
		return true
	case p.method == byField && first == '{':
		return s.fields(p, target)
	case p.method == byItem && first == '[':
		return s.items(p, target)
	case p.method == asString && first == '"':
		if text, plain := s.plainString(); plain {
			target.SetString(s.intern(text))
			return true
		}
	}
	return s.whole(p, target)
}

func (s *scan) fields(p *place, target reflect.Value) bool {
	var seen uint64
	for s.at++; s.next() != '}'; {
		name, plain := s.plainString()
		field := p.fields[string(name)]
		switch {
		case !plain:
			return false
		case field == nil:
			s.sawUnknown = true
			s.next()
			s.skip()
		case seen&field.bit != 0 || !s.value(field, target.FieldByIndex(field.index)):
			return false
		default:
			seen |= field.bit
		}
	}
	s.at++
	return true
}

func (s *scan) items(p *place, target reflect.Value) bool {
	count := 0
	for s.at++; s.next() != ']'; count++ {
		if count == p.items.Len() {
			p.items.Grow(1)
			p.items.SetLen(count + 1)
		}
		item := p.items.Index(count)
		if item.SetZero(); !s.value(p.item, item) {
			return false
		}
	}
	s.at++
	target.Set(reflect.MakeSlice(target.Type(), count, count))
	reflect.Copy(target, p.items)
	return true
}

func (s *scan) whole(p *place, target reflect.Value) bool {
	start := s.at
	s.skip()
	text := s.data[start:s.at]
	known, found := p.known[string(text)]
	if !found {
		decoded := reflect.New(target.Type())
		unknown, err := strictjson.UnmarshalStrict(text, decoded.Interface(), strictjson.DisallowUnknownFields)
		if err != nil {
			return false
		}
		if p.known == nil {
			p.known = map[string]knownValue{}
		} else if len(p.known) == maxKnown {
			clear(p.known)
		}
		known = knownValue{decoded.Elem(), len(unknown) > 0}
		p.known[string(text)] = known
	}
	s.sawUnknown = s.sawUnknown || known.hasUnknown
	target.Set(known.value)
	return true
}

// plainString reads a string of ASCII with no escapes. Of any other it reads nothing.
func (s *scan) plainString() (text []byte, plain bool) {
	rest := s.data[s.at+1:]
	for i, char := range rest {
		if char == '"' {
			s.at += i + 2
			return rest[:i], true
		} else if char == '\\' || char > '~' {
			break
		}
	}
	return nil, false
}

func (s *scan) intern(text []byte) string {
	slot := &s.strings[maphash.Bytes(stringSeed, text)%uint64(len(s.strings))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

// skip passes the value that starts at the present byte, which is within an object or a list.
func (s *scan) skip() {
	data, at := s.data, s.at
	if first := data[at]; first != '"' && first != '{' && first != '[' {
		for data[at] > ' ' && data[at] != ',' && data[at] != '}' && data[at] != ']' {
			at++
		}
		s.at = at
		return
	}
	for depth := 0; ; {
		switch data[at] {
		case '"':
			for at++; data[at] != '"'; at++ {
				if data[at] == '\\' {
					at++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if at++; depth == 0 {
			s.at = at
			return
		}
	}
}
