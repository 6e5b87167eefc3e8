// Package reads works out which parts of an object a policy can observe, and cuts objects down to those.
//
// A policy gives the same result for an object and for its pruned form. Replicas that differ only in what was cut
// therefore share one evaluation. Whatever the analysis does not understand counts as reading everything.
package reads

import (
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Tree is a place in a JSON document that a policy reaches. The policy may learn whether the place exists, its
// type, and its value if that is a scalar. It learns nothing about members that the tree lacks.
type Tree struct {
	fields map[string]*Tree
	// each stands for every member or element.
	each *Tree
	// whole marks a value that the verdict may depend on, to any depth.
	whole bool
	// quoted marks a value that is put into a message.
	quoted bool
	// held marks a place at which a reference ends, and does not only pass through.
	held bool
}

// Everything is the tree of a policy that may read anything.
func Everything() *Tree { return &Tree{whole: true} }

// Paths is the tree that reads the values at the dotted paths, in which * stands for every member.
func Paths(paths ...string) *Tree {
	root := &Tree{}
	for _, path := range paths {
		place := root
		for name := range strings.SplitSeq(path, ".") {
			if name == "*" {
				place = place.elements()
			} else {
				place = place.field(name)
			}
		}
		place.whole = true
	}
	root.seal()
	return root
}

// Union is the tree that reads what any of the trees reads. It is meant for Prune, not for Mask.
func Union(trees ...*Tree) *Tree {
	union := &Tree{}
	for _, tree := range trees {
		union.merge(tree)
	}
	union.seal()
	return union
}

// Whole reports whether nothing is cut at or below this place.
func (t *Tree) Whole() bool { return t.whole || t.quoted }

// Held reports whether the mere existence of this place can be observed.
func (t *Tree) Held() bool { return t.held || t.Whole() }

// Member returns what is read of one member, or nil if it is never reached.
func (t *Tree) Member(name string) *Tree {
	if t.Whole() {
		return Everything()
	}
	if member := t.fields[name]; member != nil {
		return member
	}
	return t.each
}

// AnyMember returns what is read of a member whose name is not known, or nil if none is reached.
func (t *Tree) AnyMember() *Tree {
	if t.Whole() {
		return Everything()
	}
	if t.each == nil && len(t.fields) == 0 {
		return nil
	}
	members := []*Tree{t.each}
	for _, member := range t.fields {
		members = append(members, member)
	}
	return Union(members...)
}

func (t *Tree) field(name string) *Tree {
	if t.fields[name] == nil {
		if t.fields == nil {
			t.fields = map[string]*Tree{}
		}
		t.fields[name] = &Tree{}
	}
	return t.fields[name]
}

func (t *Tree) elements() *Tree {
	if t.each == nil {
		t.each = &Tree{}
	}
	return t.each
}

func (t *Tree) merge(other *Tree) {
	if other == nil {
		return
	}
	t.whole, t.quoted, t.held = t.whole || other.whole, t.quoted || other.quoted, t.held || other.held
	for name, member := range other.fields {
		t.field(name).merge(member)
	}
	if other.each != nil {
		t.elements().merge(other.each)
	}
}

// seal gives each named member what is read of all members, so that Member need only pick one.
func (t *Tree) seal() {
	for _, member := range t.fields {
		member.merge(t.each)
		member.seal()
	}
	if t.each != nil {
		t.each.seal()
	}
}

// Prune appends to out the parts of a JSON document that the tree reads.
func (t *Tree) Prune(out []byte, document []byte) []byte {
	return t.write(out, parse(document), false)
}

// Mask is Prune, but blanks the strings that are only quoted in messages, such as a pod's name.
// The policy is violated by the masked document exactly if it is by the original.
func (t *Tree) Mask(out []byte, document []byte) []byte {
	return t.write(out, parse(document), true)
}

// parse spares the copy that gjson.ParseBytes makes. No part of the result outlives the call that it is made for.
func parse(document []byte) gjson.Result {
	return gjson.Parse(unsafe.String(unsafe.SliceData(document), len(document)))
}

func (t *Tree) write(out []byte, value gjson.Result, mask bool) []byte {
	if mask && t.quoted && !t.whole && value.Type == gjson.String && isPlain(value.Raw) {
		// The length stays, since CEL charges for it.
		return append(append(append(out, '"'), strings.Repeat("x", len(value.Str))...), '"')
	}
	if t.Whole() || value.Type != gjson.JSON {
		return append(out, value.Raw...)
	}
	isObject, closing := value.Raw[0] == '{', byte(']')
	if isObject {
		closing = '}'
	}
	out = append(out, value.Raw[0])
	if t.each == nil && len(t.fields) == 0 {
		return append(out, closing)
	}
	start := len(out)
	value.ForEach(func(key, member gjson.Result) bool {
		place := t.each
		if isObject {
			place = t.Member(key.Str)
		}
		if place == nil {
			return true
		}
		if len(out) > start {
			out = append(out, ',')
		}
		if isObject {
			out = append(append(out, key.Raw...), ':')
		}
		out = place.write(out, member, mask)
		return true
	})
	return append(out, closing)
}

func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r > '~' })
}
