package profile

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/kube"
)

// entry is a profile of a Set. A built-in one is parsed only once its text shows that a run may need it.
type entry struct {
	name, kind string
	// text is nil for a user's profile, which is parsed already.
	text []byte
	load func() Profile
	// image is an operator's detect.image.
	image func() *regexp.Regexp
}

func builtInEntry(file string, text []byte) *entry {
	_, detect, _ := bytes.Cut(text, []byte("\ndetect:"))
	return &entry{
		name: lineAfter(text, "\nname: "), kind: lineAfter(text, "\nkind: "), text: text,
		image: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(" + lineAfter(detect, "\n  image: ") + ")$") }),
		load: sync.OnceValue(func() Profile {
			parsed, err := parse("profile "+path.Base(file), text)
			if err != nil {
				panic(err)
			}
			return parsed
		}),
	}
}

func ownEntry(p Profile) *entry {
	return &entry{
		name: p.About().Name, kind: p.About().Kind,
		load: func() Profile { return p }, image: func() *regexp.Regexp { return p.(*Operator).image },
	}
}

func lineAfter(text []byte, start string) string {
	_, rest, _ := bytes.Cut(text, []byte(start))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(bytes.TrimSpace(line))
}

// mayHave reports whether the profile may have one of the words.
func (e *entry) mayHave(words ...string) bool {
	return e.text == nil || slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(e.text, []byte(word)) })
}

// mayRun reports whether a container of the pod, which may be nil, has the operator's image.
func (e *entry) mayRun(pod *corev1.PodSpec) bool {
	return pod != nil && slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool {
		return e.image().MatchString(ImageName(container.Image))
	})
}

// mayRead is for the kinds under reads.
func (e *entry) mayRead(kind schema.GroupKind) bool {
	switch {
	case kind == configMapKind:
		return e.mayHave("\n  configMaps:", "{configMaps:")
	case kube.IsBuiltInGroup(kind.Group):
		return e.mayHave(", "+kind.String(), "["+kind.String()) && kind.Group != "" || e.text == nil
	}
	return e.mayHave(kind.Group)
}

// operators returns those that are wanted, by name.
func (s *Set) operators(wanted func(*entry) bool) (operators []*Operator) {
	for _, e := range s.entries {
		if e.kind == OperatorKind && wanted(e) {
			operators = append(operators, e.load().(*Operator))
		}
	}
	return operators
}

// Mentioning returns the operators whose wiring may speak of a kind.
func (s *Set) Mentioning(kind schema.GroupKind) []*Operator {
	if kube.IsBuiltInGroup(kind.Group) {
		return s.operators(func(e *entry) bool { return e.mayHave("from: "+kind.String()+"\n", "from: ["+kind.String()+",") })
	}
	return s.operators(func(e *entry) bool { return e.mayHave(kind.Group) })
}

// Making returns the operators that may have makes.
func (s *Set) Making() []*Operator {
	return s.operators(func(e *entry) bool { return e.mayHave("\nmakes:") })
}

// ImageName is the last part of an image's name, without its tag.
func ImageName(image string) string {
	name, _ := imageNameAndTag(image)
	return name
}

func imageNameAndTag(image string) (name, tag string) {
	image, _, _ = strings.Cut(image, "@")
	name, tag, _ = strings.Cut(path.Base(image), ":")
	return name, tag
}
