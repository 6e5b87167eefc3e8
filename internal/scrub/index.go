package scrub

import "strings"

// The lengths, in bytes, from which a text counts.
const (
	// A shorter value is in every sentence.
	shortestSecret = 4
	// A shorter value counts only as a word of its own. This is also the shortest beginning or end of a value that counts.
	shortestWithinWords = 6
	// window is the length of the pieces by which longer values are looked up.
	window = 12
	// Files share their keys and phrases with ordinary messages.
	shortestPartOfFile = 32
)

// form is one spelling of a secret, folded.
type form struct {
	text string
	// ofFile marks a value of several lines, or one of those lines.
	ofFile bool
}

// piece is a window of a form.
type piece struct {
	*form
	offset int
}

// precedes settles which piece a window leads to, in whichever order they came. One is enough, since the others' windows overlap.
func (p piece) precedes(other piece) bool {
	switch {
	case p.ofFile != other.ofFile:
		return other.ofFile
	case len(p.text) != len(other.text):
		return len(p.text) < len(other.text)
	}
	return p.form != other.form && p.text < other.text
}

// span is where a text has a secret.
type span struct {
	start, end int
	// whole is false for a part of a value.
	whole bool
}

// index finds forms, and parts of them, with a few look-ups for each byte of a text, however many it holds.
type index struct {
	values map[string]bool
	pieces map[string]piece
	// short holds the texts below a window's length, and whether each is a whole value.
	short map[string]bool
	// lengths has a bit for the length of each short text that starts with these bytes.
	lengths map[string]uint16
}

// folded makes one letter case of both, and one separator of all: charts change them to make names, and messages to make lines.
var folded = func() (table [256]byte) {
	for b := range table {
		table[b] = byte(b)
		if b >= 'A' && b <= 'Z' {
			table[b] += 'a' - 'A'
		} else if strings.IndexByte("_./+ \t\r\n", byte(b)) >= 0 {
			table[b] = '-'
		}
	}
	return table
}()

func fold(text string) string {
	result := make([]byte, len(text))
	for i := range result {
		result[i] = folded[text[i]]
	}
	return string(result)
}

// add takes a value in all its forms.
func (x *index) add(value string) {
	if x.values[value] {
		return
	} else if x.values == nil {
		*x = index{values: map[string]bool{}, pieces: map[string]piece{}, short: map[string]bool{}, lengths: map[string]uint16{}}
	}
	x.values[value] = true
	ofFile := strings.Contains(strings.TrimSpace(value), "\n")
	for _, quoted := range quotations(value) {
		x.addForm(&form{fold(quoted), ofFile}, true)
	}
	for _, line := range linesOf(value) {
		x.addForm(&form{fold(line), true}, false)
	}
	for _, encoded := range encodings(value) {
		x.addForm(&form{text: fold(encoded)}, false)
	}
}

func (x *index) addForm(f *form, withEnds bool) {
	text := f.text
	if len(text) < window {
		x.addShort(text, !f.ofFile)
	}
	for length := shortestWithinWords; length < min(len(text), window) && !f.ofFile; length++ {
		x.addShort(text[:length], false)
		if withEnds {
			x.addShort(text[len(text)-length:], false)
		}
	}
	if len(text) < window {
		return
	}
	stride := 4
	if len(text) > longestSpelledOut {
		stride = 64
	}
	last := len(text) - window
	for offset := 0; offset < last+stride; offset += stride {
		next := piece{f, min(offset, last)}
		key := text[next.offset : next.offset+window]
		if held, taken := x.pieces[key]; !isFiller(key) && (!taken || next.precedes(held)) {
			x.pieces[key] = next
		}
	}
}

func (x *index) addShort(text string, whole bool) {
	if len(text) >= shortestSecret && !isFiller(text) {
		x.short[text] = x.short[text] || whole
		x.lengths[text[:shortestSecret]] |= 1 << len(text)
	}
}

// isFiller is true of indentation and rules.
func isFiller(text string) bool { return strings.Count(text, "-")*3 > len(text)*2 }

func (x *index) find(text string) []span {
	if len(x.values) == 0 {
		return nil
	}
	text = fold(text)
	return append(x.findShort(text), x.findLong(text)...)
}

func (x *index) findShort(text string) (spans []span) {
	for start := 0; start+shortestSecret <= len(text); start++ {
		lengths := x.lengths[text[start:start+shortestSecret]]
		for length := shortestSecret; lengths>>length != 0 && start+length <= len(text); length++ {
			end := start + length
			whole, held := x.short[text[start:end]]
			if held && (whole && length >= shortestWithinWords || !splitsWord(text, start) && !splitsWord(text, end)) {
				spans = append(spans, span{start, end, whole})
			}
		}
	}
	return spans
}

// findLong widens each window that it knows as far as the text and the form agree.
func (x *index) findLong(text string) (spans []span) {
	for at := 0; at+window <= len(text); at++ {
		known, held := x.pieces[text[at:at+window]]
		if !held {
			continue
		}
		// The form would start at origin. The way back is bounded, since an earlier window has covered the rest.
		const furthestBack = 128
		origin, start, end := at-known.offset, at, at+window
		for start > max(origin, at-furthestBack, 0) && text[start-1] == known.text[start-1-origin] {
			start--
		}
		for end < min(origin+len(known.text), len(text)) && text[end] == known.text[end-origin] {
			end++
		}
		whole := end-start == len(known.text)
		continues := len(spans) > 0 && spans[len(spans)-1].end > start
		if whole || continues || !known.ofFile || end-start >= shortestPartOfFile {
			spans = append(spans, span{start, end, whole && !known.ofFile})
			at = end - window
		}
	}
	return spans
}

func isWordByte(b byte) bool {
	return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z' || b >= 0x80
}

func splitsWord(text string, at int) bool {
	return at > 0 && at < len(text) && isWordByte(text[at-1]) && isWordByte(text[at])
}
