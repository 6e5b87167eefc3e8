package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
)

// splitJSON cuts text into consecutive JSON values, or returns nil if it is anything else.
func splitJSON(text []byte) [][]byte {
	if !startsAsJSON(text) {
		return nil
	}
	if gjson.ValidBytes(text) {
		return [][]byte{bytes.TrimRight(text, whitespace)}
	}
	var values [][]byte
	decoder := json.NewDecoder(bytes.NewReader(text))
	for start := int64(0); ; start = decoder.InputOffset() {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values
		} else if err != nil {
			return nil
		}
		values = append(values, text[start:decoder.InputOffset()])
	}
}

func (s *stream) jsonValue(text []byte, line int) error {
	value := bytes.TrimLeft(text, whitespace)
	line += lineCount(text[:len(text)-len(value)])
	data, err := s.asSent(value, func(offset int) Source { return s.source(line + lineCount(value[:offset])) })
	if err != nil {
		return err
	}
	return s.emit(s.document(s.itemsOf.complete(data), value, line))
}

// asSent returns valid JSON as kubectl would send it, and refuses a repeated key.
func (s *stream) asSent(value []byte, at func(offset int) Source) ([]byte, error) {
	first, again, floats := scanJSON(value)
	if again > 0 && !s.Generated {
		return nil, &RepeatedKeyError{gjson.ParseBytes(value[again:]).Str, at(first), at(again)}
	}
	if floats {
		return withWholeNumbers(value), nil
	}
	return value, nil
}

// scanJSON returns the offsets of a key that an object of valid JSON has twice, or zeros, and whether a number
// is written as a fraction or with an exponent. Snapshots pass through it, so it allocates nothing.
func scanJSON(text []byte) (first, again int, floats bool) {
	// These hold the keys of the objects that are open, and where those of each begin. Most documents fit in.
	keys, open := make([]span, 0, 128), make([]int, 0, 32)
	var last span
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '"':
			last = span{at, at + stringLength(text[at:])}
			at = last.end - 1
		case '.', 'e', 'E':
			floats = floats || '0' <= text[at-1] && text[at-1] <= '9'
		case ':':
			keys = append(keys, last)
		case '{':
			open = append(open, len(keys))
		case '}':
			own := keys[open[len(open)-1]:]
			if first, again := repeatedSpan(text, own); again > 0 {
				return first, again, floats
			}
			keys, open = keys[:len(keys)-len(own)], open[:len(open)-1]
		}
	}
	return 0, 0, floats
}

type span struct{ start, end int }

// repeatedSpan returns the offsets of two spans with the same text, or zeros. It may reorder the spans.
func repeatedSpan(text []byte, spans []span) (first, again int) {
	// Sorting is a tenth of the time that a snapshot takes to load, and most objects have a few keys that differ in length.
	const few = 24
	reach := len(spans)
	if len(spans) > few {
		slices.SortFunc(spans, func(a, b span) int { return bytes.Compare(text[a.start:a.end], text[b.start:b.end]) })
		reach = 1
	}
	for i, a := range spans {
		for _, b := range spans[max(i-reach, 0):i] {
			if a.end-a.start == b.end-b.start && bytes.Equal(text[a.start:a.end], text[b.start:b.end]) {
				return min(a.start, b.start), max(a.start, b.start)
			}
		}
	}
	return 0, 0
}

var stringOrFloat = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d+[.eE][-+.eE\d]*`)

// withWholeNumbers writes 80.0, which the API server would refuse as a port, as 80. kubectl does so by decoding and encoding.
func withWholeNumbers(text []byte) []byte {
	return stringOrFloat.ReplaceAllFunc(text, func(token []byte) []byte {
		number, err := strconv.ParseFloat(string(token), 64)
		if err != nil || number != math.Trunc(number) || math.Abs(number) > 1<<53 {
			return token
		}
		return strconv.AppendInt(nil, int64(number), 10)
	})
}
