package profile

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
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
	// images match an operator's detect.image, and then those of its components.
	images func() []func(name string) bool
	// forKinds returns the text of all that its rules are for.
	forKinds func() string
	// sources returns the text of what each of its references and makers is from.
	sources func() []string
	// makes are an operator's.
	makes func() []Maker
	// marks are a platform's.
	marks func() []Mark
	// words holds the answers of mayHave.
	words *sync.Map
}

func builtInEntry(file string, text []byte) *entry {
	return &entry{
		name: lineAfter(text, "\nname: "), kind: lineAfter(text, "\nkind: "), text: text, words: &sync.Map{},
		images: sync.OnceValue(func() (images []func(string) bool) {
			for _, pattern := range imagePatterns(text) {
				images = append(images, imageMatcher(pattern))
			}
			return images
		}),
		marks: sync.OnceValue(func() []Mark {
			var platform struct{ Detect []Mark }
			_ = yaml.Unmarshal(section(text, "detect"), &platform) // A test has compared them with the whole profile's.
			return platform.Detect
		}),
		sources: sync.OnceValue(func() []string { return linesAfter(text, "from: ") }),
		makes: sync.OnceValue(func() []Maker {
			var part Wiring
			// As with the marks.
			_ = cmp.Or(yaml.Unmarshal(slices.Concat(section(text, "group"), section(text, "makes")), &part), part.prepare())
			return part.Makes
		}),
		forKinds: sync.OnceValue(func() string { return strings.Join(linesAfter(text, "for: "), " ") }),
		load: sync.OnceValue(func() Profile {
			// A test has parsed it strictly.
			parsed := ofKindNamed(lineAfter(text, "\nkind: "))
			err := yaml.Unmarshal(text, parsed)
			parsed.About().File, parsed.About().Text = "profile "+path.Base(file), text
			if err := cmp.Or(err, parsed.prepare()); err != nil {
				panic(inFile(parsed.About().File, err))
			}
			return parsed
		}),
	}
}

func ownEntry(p Profile) *entry {
	return &entry{
		name: p.About().Name, kind: p.About().Kind,
		load: func() Profile { return p }, marks: func() []Mark { return p.(*Platform).Detect },
		makes: func() []Maker { return p.(*Operator).Makes },
		images: func() (images []func(string) bool) {
			images = append(images, p.(*Operator).Detect.image.MatchString)
			for _, component := range p.(*Operator).Components {
				images = append(images, component.image.MatchString)
			}
			return images
		},
	}
}

func imagePatterns(text []byte) []string {
	return slices.Concat(linesAfter(section(text, "detect"), "\n  image: "), linesAfter(section(text, "components"), "\n    image: "))
}

// imageMatcher spares the patterns that are only names their compilation.
func imageMatcher(pattern string) func(string) bool {
	if names := strings.Split(pattern, "|"); !strings.ContainsAny(pattern, `\.+*?()[]{}^$`) {
		return func(name string) bool { return slices.Contains(names, name) }
	}
	return regexp.MustCompile("^(" + pattern + ")$").MatchString
}

// section returns the lines of one top key, with the key.
func section(text []byte, key string) []byte {
	start := bytes.Index(text, []byte("\n"+key+":"))
	if start < 0 {
		return nil
	}
	end := start + 1
	for line := range bytes.Lines(text[end:]) {
		if end > start+1 && !strings.ContainsRune(" #\n", rune(line[0])) {
			break
		}
		end += len(line)
	}
	return text[start:end]
}

// linesAfter returns what follows each start on its line, without a comment and quotes.
func linesAfter(text []byte, start string) (lines []string) {
	for {
		_, rest, found := bytes.Cut(text, []byte(start))
		if !found {
			return lines
		}
		line, _, _ := strings.Cut(lineAfter(rest, ""), " #")
		text, lines = rest, append(lines, strings.Trim(line, ` "'`))
	}
}

func lineAfter(text []byte, start string) string {
	_, rest, _ := bytes.Cut(text, []byte(start))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	return string(bytes.TrimSpace(line))
}

// mayHave reports whether the profile may have one of the words.
func (e *entry) mayHave(words ...string) bool {
	return e.text == nil || slices.ContainsFunc(words, func(word string) bool {
		has, isKnown := e.words.Load(word)
		if !isKnown {
			has = bytes.Contains(e.text, []byte(word))
			e.words.Store(word, has)
		}
		return has.(bool)
	})
}

// mayRun reports whether a container of the pod, which may be nil, has the operator's image.
func (e *entry) mayRun(pod *corev1.PodSpec) bool {
	return pod != nil && slices.ContainsFunc(pod.Containers, func(container corev1.Container) bool {
		return e.images()[0](ImageName(container.Image))
	})
}

// mayBeImage reports whether an image is that of any of the operator's workloads.
func (e *entry) mayBeImage(name string) bool {
	return slices.ContainsFunc(e.images(), func(matches func(string) bool) bool { return matches(name) })
}

// mayBeFor reports whether a rule may be for a kind.
func (e *entry) mayBeFor(kind schema.GroupKind) bool {
	if e.text == nil {
		return true
	}
	for word := range strings.FieldsFuncSeq(e.forKinds(), func(r rune) bool { return strings.ContainsRune(" ,[]{}", r) }) {
		if word == kind.String() {
			return true
		}
	}
	return false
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
		name := kind.String()
		isFrom := func(line string) bool { return line == name || strings.HasPrefix(line, "["+name+",") }
		return s.operators(func(e *entry) bool { return e.text == nil || slices.ContainsFunc(e.sources(), isFrom) })
	}
	return s.operators(func(e *entry) bool { return e.mayHave(kind.Group) })
}

// Making is what an operator makes. Few checks go on to need the rest of its profile.
type Making struct {
	Makes    []Maker
	Operator func() *Operator
}

// Making lists the operators that make something, by name.
func (s *Set) Making() (all []Making) {
	for _, e := range s.entries {
		if e.kind == OperatorKind && e.mayHave("\nmakes:") {
			all = append(all, Making{e.makes(), func() *Operator { return e.load().(*Operator) }})
		}
	}
	return all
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
