package blockyaml

import (
	"bytes"
	"strings"
)

// scalar reads a value that opens no block.
func (c *converter) scalar(parent int) (understood bool) {
	switch first := c.peek(0); {
	case first == '"' || first == '\'':
		text, closed := c.quoted(parent)
		c.out, understood = appendString(c.out, text), closed && c.endsLine()
	case first == '|' || first == '>':
		understood = c.blockScalar(parent)
	case first == '{' && c.peek(1) == '}' || first == '[' && c.peek(1) == ']':
		c.out = append(c.out, first, c.peek(1))
		c.at += 2
		understood = c.endsLine()
	case c.startsPlain():
		understood = c.plain(parent)
	}
	c.skipToContent()
	return understood
}

func (c *converter) startsPlain() bool {
	return c.peek(0)|0x20-'a' < 26 || strings.IndexByte("?:,[]{}#&*!|>'\"%@`", c.peek(0)) < 0 && !c.atIndicator('-')
}

// plainLine reads up to a key's colon, a comment or the end of the line.
func (c *converter) plainLine() []byte {
	rest, end := c.text[c.at:], 0
	for ; end < len(rest); end++ {
		if char := rest[end]; char <= ':' && (char == '\n' ||
			char == ':' && (end+1 == len(rest) || isBlank(rest[end+1])) ||
			char == '#' && end > 0 && rest[end-1] == ' ') {
			break
		}
	}
	c.at += end
	return bytes.TrimRight(rest[:end], " ")
}

func (c *converter) plain(parent int) (understood bool) {
	text := c.plainLine()
	for folded := false; c.peek(0) == '\n'; folded = true {
		breaks := c.skipBreaks()
		if c.column() <= parent || c.peek(0) == '#' {
			break
		}
		if !folded {
			text = bytes.Clone(text)
		}
		text = append(appendFold(text, breaks), c.plainLine()...)
	}
	if c.atIndicator(':') {
		return false
	}
	c.out, understood = appendPlain(c.out, text)
	return understood
}

// skipBreaks passes line breaks and the spaces after them, and counts the breaks.
func (c *converter) skipBreaks() (breaks int) {
	for ; c.skipBreak(); breaks++ {
		c.skipSpaces()
	}
	return breaks
}

// appendFold adds what some line breaks within a scalar stand for.
func appendFold(text []byte, breaks int) []byte {
	if breaks == 1 {
		return append(text, ' ')
	}
	return appendBreaks(text, breaks-1)
}

func appendBreaks(text []byte, breaks int) []byte {
	for range breaks {
		text = append(text, '\n')
	}
	return text
}

// quoted reads a scalar in either kind of quotes. Its text is in the scratch buffer.
func (c *converter) quoted(parent int) (text []byte, closed bool) {
	quote := c.peek(0)
	c.at++
	// A fold drops the spaces before it, but for the first kept bytes, which end in an escape or a fold.
	text, kept := c.scratch[:0], 0
	for !c.atEnd() {
		switch char := c.text[c.at]; {
		case char == '\'' && quote == char && c.peek(1) == char:
			text = append(text, char)
			c.at += 2
		case char == quote:
			c.at++
			c.scratch = text
			return text, true
		case char == '\\' && quote == '"' && c.peek(1) == '\n':
			c.at++
			text = appendBreaks(text, c.skipBreaks()-1)
			if kept = len(text); c.column() <= parent {
				return nil, false
			}
		case char == '\\' && quote == '"':
			escape := strings.IndexByte(`nrt"\ `, c.peek(1))
			if escape < 0 {
				return nil, false
			}
			text = append(text, "\n\r\t\"\\ "[escape])
			c.at, kept = c.at+2, len(text)
		case char == '\n':
			text = appendFold(text[:kept+len(bytes.TrimRight(text[kept:], " "))], c.skipBreaks())
			if kept = len(text); c.column() <= parent {
				return nil, false
			}
		default:
			text = append(text, char)
			c.at++
		}
	}
	return nil, false
}

// blockScalar reads a literal or folded scalar whose first line gives its indentation.
func (c *converter) blockScalar(parent int) bool {
	folds, chomping := c.peek(0) == '>', c.peek(1)
	if c.at++; chomping == '-' || chomping == '+' {
		c.at++
	}
	if !c.endsLine() || !c.skipBreak() {
		return false
	}
	c.skipSpaces()
	indent := c.column()
	if indent <= parent || c.peek(0) == '\n' {
		return false
	}
	text, breaks := c.scratch[:0], 0
	for afterText := false; c.column() == indent; {
		isText := c.peek(0) != ' '
		if folds && afterText && isText {
			text = appendFold(text, breaks)
		} else {
			text = appendBreaks(text, breaks)
		}
		text, afterText = append(text, c.restOfLine()...), isText
		for breaks = 0; c.skipBreak(); breaks++ {
			c.skipSpaces()
			c.at = min(c.at, c.lineStart+indent)
		}
	}
	if chomping == '-' {
		breaks = 0
	} else if chomping != '+' {
		breaks = min(breaks, 1)
	}
	c.scratch = appendBreaks(text, breaks)
	c.out = appendString(c.out, c.scratch)
	return true
}
