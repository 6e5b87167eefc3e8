package scrub

import (
	"reflect"
	"regexp"
	"strings"
	"unsafe"
)

// Scrubbed is a type with something that follows from its texts, such as a digest.
type Scrubbed interface {
	// AfterScrub is called on the copy that Value makes.
	AfterScrub()
}

// Value returns a copy of a result in which every string is scrubbed, in whichever field, exported or not, and at any depth.
// It shares with the result the fields tagged `scrub:"-"`, bytes, and the unexported fields of other modules' types.
func Value[T any](s *Scrubber, result T) T {
	if s != nil {
		(&walk{Scrubber: s, copies: map[pointer]reflect.Value{}}).scrub(reflect.ValueOf(&result).Elem())
	}
	return result
}

type walk struct {
	*Scrubber
	// copies keeps two pointers to one thing the same, and ends a cycle.
	copies map[pointer]reflect.Value
}

type pointer struct {
	to      reflect.Type
	address unsafe.Pointer
}

var (
	// constant is the shape of a code, a verdict or the like, which a type of its own holds and programs read.
	constant = regexp.MustCompile(`^[a-z]+(?:-[a-z]+)*$`)
	ownTree  = strings.TrimSuffix(reflect.TypeFor[Scrubber]().PkgPath(), "scrub")
)

// scrub changes a value that can be set, and replaces whatever it refers to by a copy.
func (w *walk) scrub(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if text := value.String(); value.Type().PkgPath() == "" || !constant.MatchString(text) {
			value.SetString(w.Text(text))
		}
	case reflect.Struct:
		w.scrubStruct(value)
	case reflect.Array:
		for i := range value.Len() {
			w.scrub(value.Index(i))
		}
	case reflect.Slice:
		w.scrubSlice(value)
	case reflect.Map:
		w.scrubMap(value)
	case reflect.Pointer:
		w.scrubPointer(value)
	case reflect.Interface:
		if !value.IsNil() {
			value.Set(w.copyOf(value.Elem()))
		}
	}
}

func (w *walk) copyOf(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	w.scrub(copied)
	return copied
}

func (w *walk) scrubStruct(value reflect.Value) {
	for i := range value.NumField() {
		described := value.Type().Field(i)
		if described.Tag.Get("scrub") != "-" && (described.IsExported() || strings.HasPrefix(described.PkgPath, ownTree)) {
			// Reflection would not set an unexported field, from which a text report is written as well.
			w.scrub(reflect.NewAt(described.Type, value.Field(i).Addr().UnsafePointer()).Elem())
		}
	}
	if scrubbed, follows := value.Addr().Interface().(Scrubbed); follows {
		scrubbed.AfterScrub()
	}
}

func (w *walk) scrubSlice(value reflect.Value) {
	if value.Len() == 0 || value.Type().Elem().Kind() == reflect.Uint8 {
		return
	}
	copied := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
	reflect.Copy(copied, value)
	for i := range copied.Len() {
		w.scrub(copied.Index(i))
	}
	value.Set(copied)
}

func (w *walk) scrubMap(value reflect.Value) {
	if value.Len() == 0 {
		return
	}
	copied := reflect.MakeMapWithSize(value.Type(), value.Len())
	for key, item := range value.Seq2() {
		copied.SetMapIndex(w.copyOf(key), w.copyOf(item))
	}
	value.Set(copied)
}

func (w *walk) scrubPointer(value reflect.Value) {
	if value.IsNil() {
		return
	}
	key := pointer{value.Type(), value.UnsafePointer()}
	copied, seen := w.copies[key]
	if !seen {
		copied = reflect.New(value.Type().Elem())
		copied.Elem().Set(value.Elem())
		w.copies[key] = copied
		w.scrub(copied.Elem())
	}
	value.Set(copied)
}
