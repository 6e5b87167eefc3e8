package kube

import (
	"bytes"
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
	// schemas and validations are the places of every schema at any depth, and of what holds the topmost.
	schemas, validations *place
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
		if start := s.at; !s.repeats(p) {
			s.skip()
			p.lastText = append(p.lastText[:0], s.data[start:s.at]...)
		}
		return true
	case p.isShared && first != 'n':
		return s.shared(p, target)
	case p.method == byField && first == '{':
		return s.fields(p, target)
	case p.method == byItem && first == '[':
		return s.items(p, target)
	case p.method == asSchema && first == '{':
		return s.schemaIn(target)
	case p.method == asString && first == '"':
		if end := s.at + 1 + len(p.lastString); s.has(s.at+1, p.lastString) && s.has(end, `"`) {
			s.at = end + 1
		} else if text, plain := s.plainString(); plain {
			p.lastString = s.intern(text)
		} else {
			break
		}
		target.SetString(p.lastString)
		return true
	}
	return s.whole(p, target)
}

// shared decodes by parts, unless the value is written as the place's last one.
func (s *scan) shared(p *place, target reflect.Value) (understood bool) {
	if s.repeats(p) {
		s.sawUnknown = s.sawUnknown || p.last.hasUnknown
		target.Set(p.last.value)
		return true
	}
	start, sawUnknown := s.at, s.sawUnknown
	s.sawUnknown = false
	switch first := s.data[start]; {
	case p.method == byField && first == '{':
		understood = s.fields(p, target)
	case p.method == byItem && first == '[':
		understood = s.items(p, target)
	}
	if understood {
		if !p.last.value.IsValid() {
			p.last.value = reflect.New(target.Type()).Elem()
		}
		p.last.value.Set(target)
		p.last.hasUnknown, p.lastText = s.sawUnknown, append(p.lastText[:0], s.data[start:s.at]...)
	}
	s.sawUnknown = s.sawUnknown || sawUnknown
	return understood
}

func (s *scan) has(at int, text string) bool {
	return len(s.data)-at >= len(text) && string(s.data[at:at+len(text)]) == text
}

// repeats passes the next value if it is written as the place's last one.
func (s *scan) repeats(p *place) bool {
	end := s.at + len(p.lastText)
	if end == s.at || end >= len(s.data) || !endsValue(s.data[end]) || !bytes.Equal(s.data[s.at:end], p.lastText) {
		return false
	}
	s.at = end
	return true
}

func endsValue(char byte) bool { return char <= ' ' || char == ',' || char == '}' || char == ']' }

// field reads a key, and first tries the one that is expected. It returns nil for an unknown one.
func (s *scan) field(of, expected *place) (_ *place, plain bool) {
	if expected != nil && s.has(s.at, expected.key) {
		s.at += len(expected.key)
		return expected, true
	}
	name, plain := s.plainString()
	return of.fields[string(name)], plain
}

func (s *scan) fields(p *place, target reflect.Value) bool {
	var seen uint64
	expected := &p.first
	for s.at++; s.next() != '}'; {
		field, plain := s.field(p, *expected)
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
			*expected, expected = field, &field.next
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
		if item.SetZero(); !s.value(p.position(count), item) {
			return false
		}
	}
	s.at++
	switch {
	case p.isDropped:
	case count == 0:
		target.Set(reflect.MakeSlice(target.Type(), 0, 0))
	default:
		// Unlike MakeSlice, this allocates only the items.
		target.Grow(count)
		target.SetLen(count)
		target.SetCap(count)
		reflect.Copy(target, p.items)
	}
	return true
}

func (s *scan) whole(p *place, target reflect.Value) bool {
	if !s.repeats(p) && !s.decodeWhole(p, target.Type()) {
		return false
	}
	s.sawUnknown = s.sawUnknown || p.last.hasUnknown
	target.Set(p.last.value)
	return true
}

// decodeWhole makes the next value the place's last one.
func (s *scan) decodeWhole(p *place, goType reflect.Type) bool {
	start := s.at
	s.skip()
	text := s.data[start:s.at]
	known, found := p.known[string(text)]
	if !found {
		decoded := reflect.New(goType)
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
	p.last, p.lastText = known, append(p.lastText[:0], text...)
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
		for !endsValue(data[at]) {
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
