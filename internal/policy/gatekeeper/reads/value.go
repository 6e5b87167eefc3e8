package reads

import "slices"

// Policy is what a policy reads of a stored object that is audited.
type Policy struct {
	// Object includes the fields that the review's kind, name and namespace are taken from.
	Object *Tree
	// Inventory is what it reads of data.inventory, or nil.
	Inventory *Tree
	// Namespace reports whether it reads the object's Namespace.
	Namespace bool
	// Repeatable reports whether the same input always gives the same result.
	Repeatable bool
}

// ofReview derives what is read of the object from what is read of the review around it.
func ofReview(review *Tree) Policy {
	policy := Policy{Object: Everything(), Namespace: true, Repeatable: true}
	if review.Whole() || review.each != nil {
		return policy
	}
	policy.Object = Paths("apiVersion", "kind")
	policy.Object.merge(review.fields["object"])
	if name := review.fields["name"]; name != nil {
		policy.Object.field("metadata").field("name").merge(name)
	}
	policy.Namespace = review.fields["namespaceObject"] != nil
	if policy.Namespace || review.fields["namespace"] != nil {
		policy.Object.field("metadata").field("namespace").whole = true
	}
	policy.Object.seal()
	return policy
}

// value stands for all that an expression may evaluate to. The zero value is one that pruning cannot change:
// a constant, a parameter, or something computed from parts that are read whole.
type value struct {
	// parts are the places in the input that it may be.
	parts []*Tree
	// items is what it may hold, if the policy built it as a collection.
	items *value
	// set marks such a collection as a set, whose order and size depend on all of each item.
	set bool
	// quotes are the places that it may have been put together from, as a text is.
	quotes []*Tree
	// literal is the string that it is known to be.
	literal *string
}

func part(tree *Tree) value { return value{parts: []*Tree{tree}} }

func collection(items value, set bool) value { return value{items: &items, set: set} }

func join(values ...value) value {
	var joined value
	for _, v := range values {
		joined.parts, joined.quotes = addTrees(joined.parts, v.parts), addTrees(joined.quotes, v.quotes)
		joined.set = joined.set || v.set
		if joined.items == nil {
			joined.items = v.items
		} else if v.items != nil {
			items := join(*joined.items, *v.items)
			joined.items = &items
		}
	}
	return joined
}

func addTrees(trees, more []*Tree) []*Tree {
	for _, tree := range more {
		if !slices.Contains(trees, tree) {
			trees = append(trees, tree)
		}
	}
	return trees
}

// sources are all the places that the value may show.
func (v value) sources() []*Tree {
	trees := slices.Concat(v.parts, v.quotes)
	if v.items != nil {
		trees = addTrees(trees, v.items.sources())
	}
	return trees
}

// use records that the verdict may depend on all of the value.
func (v value) use() {
	for _, tree := range v.sources() {
		tree.whole = true
	}
}

// report records that the value is a violation's message or details.
func (v value) report() {
	for _, tree := range v.sources() {
		tree.quoted = true
	}
}

// useSet records that the order or the number of the value's items matters.
func (v value) useSet() {
	if v.set {
		v.items.use()
	}
}

// elements is any member or element of the value.
func (v value) elements() value { return v.descend((*Tree).elements) }

// at is the member that a key selects.
func (v value) at(key value) value {
	key.use()
	v.useSet()
	if key.literal == nil {
		return v.elements()
	}
	return v.descend(func(tree *Tree) *Tree { return tree.field(*key.literal) })
}

func (v value) descend(step func(*Tree) *Tree) value {
	var inner value
	for _, tree := range v.parts {
		inner.parts = append(inner.parts, step(tree))
	}
	if v.items != nil {
		return join(inner, *v.items)
	}
	return inner
}

func (v value) hold() value {
	for _, tree := range v.parts {
		tree.held = true
	}
	return v
}

func literal(text string) value { return value{literal: &text} }
