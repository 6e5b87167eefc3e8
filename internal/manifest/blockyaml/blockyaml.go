// Package blockyaml turns the plain block YAML that kubectl and most charts write into JSON, in one pass.
// It declines everything else, including every mistake, which is then the full parser's to read or explain.
package blockyaml

import (
	"bytes"
	"slices"
	"sync"
	"unicode/utf8"
)

const (
	maxDepth = 64
	// maxKeyLength is below the 1024 characters within which YAML must see a key's colon.
	maxKeyLength = 1000
	// maxKeptBuffer is the size up to which a converter is used again.
	maxKeptBuffer = 1 << 20
)

// ToJSON returns the very bytes that sigs.k8s.io/yaml's YAMLToJSONStrict gives for one document, or false.
func ToJSON(text []byte) (data []byte, understood bool) {
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	if !isOrdinaryText(text) {
		return nil, false
	}
	c := converters.Get().(*converter)
	*c = converter{text: text, out: c.out[:0], members: c.members[:0], scratch: c.scratch}
	c.skipToContent()
	if understood = !c.atEnd() && c.node(-1) && c.atEnd(); understood {
		data = bytes.Clone(c.out)
	}
	if len(text) <= maxKeptBuffer {
		converters.Put(c)
	}
	return data, understood
}

// isOrdinaryText rules out document markers, tabs, and the characters that YAML refuses or takes as line breaks.
func isOrdinaryText(text []byte) bool {
	if startsWithMarker(text) {
		return false
	}
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case char-' ' <= '~'-' ':
		case char == '\n':
			if startsWithMarker(text[i+1:]) {
				return false
			}
		default:
			r, size := utf8.DecodeRune(text[i:])
			if r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r >= utf8.RuneError && r <= 0xffff {
				return false
			}
			i += size - 1
		}
	}
	return true
}

func startsWithMarker(text []byte) bool {
	return len(text) >= 3 && (string(text[:3]) == "---" || string(text[:3]) == "...")
}

var converters = sync.Pool{New: func() any { return &converter{} }}

// converter's methods report whether they understood what they read. One that reads a value stops at the next content.
type converter struct {
	text []byte
	// at is the next unread byte, and lineStart the first of its line.
	at, lineStart int
	depth         int
	out           []byte
	// members are those of the mappings that are open.
	members []member
	scratch []byte
}

// member is a key, and where it stands in the output with its value.
type member struct {
	key        []byte
	start, end int
}

func (c *converter) atEnd() bool { return c.at == len(c.text) }

// column is -1 at the end, which closes every block.
func (c *converter) column() int {
	if c.atEnd() {
		return -1
	}
	return c.at - c.lineStart
}

// peek takes the end of the text as the end of a line.
func (c *converter) peek(ahead int) byte {
	if c.at+ahead < len(c.text) {
		return c.text[c.at+ahead]
	}
	return '\n'
}

func isBlank(char byte) bool { return char == ' ' || char == '\n' }

func (c *converter) atIndicator(char byte) bool { return c.peek(0) == char && isBlank(c.peek(1)) }

func (c *converter) skipSpaces() {
	at := c.at
	for at < len(c.text) && c.text[at] == ' ' {
		at++
	}
	c.at = at
}

// restOfLine reads up to the line break.
func (c *converter) restOfLine() []byte {
	line := c.text[c.at:]
	if end := bytes.IndexByte(line, '\n'); end >= 0 {
		line = line[:end]
	}
	c.at += len(line)
	return line
}

// skipBreak passes a line break, if that is what comes next.
func (c *converter) skipBreak() bool {
	if c.atEnd() || c.text[c.at] != '\n' {
		return false
	}
	c.at++
	c.lineStart = c.at
	return true
}

// skipToContent passes blanks and comments.
func (c *converter) skipToContent() {
	for more := true; more; more = c.skipBreak() {
		if c.skipSpaces(); c.peek(0) == '#' {
			c.restOfLine()
		}
	}
}

// endsLine reports whether only blanks and a comment are left of the line, and passes them.
func (c *converter) endsLine() bool {
	if c.skipSpaces(); c.peek(0) == '#' && c.text[c.at-1] == ' ' {
		c.restOfLine()
	}
	return c.peek(0) == '\n'
}

// node reads any value within the block whose column is parent.
func (c *converter) node(parent int) (understood bool) {
	if c.depth++; c.depth > maxDepth {
		return false
	}
	column := c.column()
	if c.atIndicator('-') {
		understood = c.sequence(column)
	} else if key, isKey := c.key(); isKey {
		understood = c.mapping(column, key)
	} else {
		understood = parent >= 0 && c.scalar(parent)
	}
	c.depth--
	return understood
}

func (c *converter) sequence(column int) bool {
	for separator := byte('['); c.column() == column && c.atIndicator('-'); separator = ',' {
		c.out = append(c.out, separator)
		c.at++
		if c.skipToContent(); c.column() <= column {
			c.out = append(c.out, "null"...)
		} else if !c.node(column) {
			return false
		}
	}
	c.out = append(c.out, ']')
	return c.column() <= column
}

// mapping reads a mapping whose first key has been read.
func (c *converter) mapping(column int, key []byte) bool {
	first, sorted := len(c.members), true
	for separator := byte('{'); ; separator = ',' {
		sorted = sorted && (separator == '{' || bytes.Compare(c.members[len(c.members)-1].key, key) < 0)
		c.out = append(c.out, separator)
		start := len(c.out)
		c.out = append(appendString(c.out, key), ':')
		if !c.valueOfKey(column) || c.column() > column {
			return false
		}
		c.members = append(c.members, member{key, start, len(c.out)})
		if c.column() < column {
			break
		}
		var isKey bool
		if key, isKey = c.key(); !isKey {
			return false
		}
	}
	distinct := sorted || c.sort(c.members[first:])
	c.out, c.members = append(c.out, '}'), c.members[:first]
	return distinct
}

func (c *converter) valueOfKey(column int) bool {
	if !c.endsLine() {
		return c.scalar(column)
	}
	if c.skipToContent(); c.column() > column || c.column() == column && c.atIndicator('-') {
		return c.node(column)
	}
	c.out = append(c.out, "null"...)
	return true
}

// sort puts the last members of the output in order, and reports whether their keys all differ.
func (c *converter) sort(members []member) bool {
	start := members[0].start
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.key, b.key) })
	c.scratch, c.out = append(c.scratch[:0], c.out[start:]...), c.out[:start]
	for i, m := range members {
		if i > 0 && bytes.Equal(members[i-1].key, m.key) {
			return false
		} else if i > 0 {
			c.out = append(c.out, ',')
		}
		c.out = append(c.out, c.scratch[m.start-start:m.end-start]...)
	}
	return true
}

// key reads a key that is a string, with its colon. If there is none, it reads nothing.
func (c *converter) key() (key []byte, found bool) {
	start, lineStart := c.at, c.lineStart
	if quote := c.peek(0); quote == '"' || quote == '\'' {
		key, found = c.quoted(-1)
		key = bytes.Clone(key)
	} else if c.startsPlain() {
		key = c.plainLine()
		found = c.atIndicator(':') && isString(key)
	}
	if found && c.atIndicator(':') && c.lineStart == lineStart && c.at-start < maxKeyLength {
		c.at++
		return key, true
	}
	c.at, c.lineStart = start, lineStart
	return nil, false
}
