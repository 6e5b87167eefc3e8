package audit

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// entry is one violation within a constraint and a namespace.
type entry struct {
	// sequence is the object's place in the source.
	sequence   int
	kind, name string
	// The owner is empty for an object that has no controller.
	ownerKind, ownerName string
	text
}

type text struct{ action, message, explanation string }

func (e *entry) fields() [7]*string {
	return [...]*string{&e.kind, &e.name, &e.ownerKind, &e.ownerName, &e.action, &e.message, &e.explanation}
}

// violationList holds entries in a few bytes each, since a large cluster has hundreds of thousands. Of each field it
// keeps only what differs from the entry before, which is mostly a replica's.
type violationList struct {
	encoded []byte
	count   int
	last    entry
}

func (l *violationList) add(next entry) {
	l.encoded = append(binary.AppendVarint(l.encoded, int64(next.sequence-l.last.sequence)), 0)
	changed, before := len(l.encoded)-1, l.last.fields()
	for i, field := range next.fields() {
		old, value := *before[i], *field
		if old == value {
			continue
		}
		l.encoded[changed] |= 1 << i
		head, tail, shorter := 0, 0, min(len(old), len(value))
		for head < shorter && old[head] == value[head] {
			head++
		}
		for head+tail < shorter && old[len(old)-1-tail] == value[len(value)-1-tail] {
			tail++
		}
		for _, number := range []int{head, tail, len(value) - head - tail} {
			l.encoded = binary.AppendVarint(l.encoded, int64(number))
		}
		l.encoded = append(l.encoded, value[head:len(value)-tail]...)
	}
	l.last = next
	l.count++
}

// entries returns them in an order that does not depend on which worker was faster.
func (l *violationList) entries() []entry {
	all := make([]entry, 0, l.count)
	var current entry
	rest := l.encoded
	number := func() int {
		value, size := binary.Varint(rest)
		rest = rest[size:]
		return int(value)
	}
	for len(rest) > 0 {
		current.sequence += number()
		changed := rest[0]
		rest = rest[1:]
		for i, field := range current.fields() {
			if old := *field; changed&(1<<i) != 0 {
				head, tail, size := number(), number(), number()
				*field, rest = old[:head]+string(rest[:size])+old[len(old)-tail:], rest[size:]
			}
		}
		all = append(all, current)
	}
	slices.SortFunc(all, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name), a.sequence-b.sequence,
			cmp.Compare(a.message, b.message), cmp.Compare(a.explanation, b.explanation), cmp.Compare(a.action, b.action))
	})
	return all
}
