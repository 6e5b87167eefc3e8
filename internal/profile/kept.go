package profile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/willrun/willrun/internal/cluster/redact"
	"github.com/willrun/willrun/internal/kube"
)

// Kept returns what a snapshot must keep for the profiles: kinds, fields, and excerpts of documents.
func (s *Set) Kept() (kinds []string, reads []redact.Read, excerpts map[string][]string) {
	excerpts = map[string][]string{}
	for _, p := range s.All() {
		header := p.About()
		kinds, reads = append(kinds, header.Reads.Kinds...), append(reads, header.kept()...)
		if operator, isOperator := p.(*Operator); isOperator {
			reads = append(append(reads, operator.keptFlags()), operator.keptWiring()...)
			plainKinds, plainReads := operator.keptPlain()
			for _, kind := range plainKinds {
				if !kube.IsBuiltInGroup(kind.Group) && !slices.Contains(kinds, kind.String()) {
					kinds = append(kinds, kind.String())
				}
			}
			reads = append(reads, plainReads...)
		}
		if platform, isPlatform := p.(*Platform); isPlatform {
			_, plainReads := platform.host.keptPlain()
			reads = slices.Concat(reads, platform.keptMarks(), plainReads)
		} else if injector, isInjector := p.(*Injector); isInjector {
			_, plainReads := injector.host.keptPlain()
			reads = append(reads, plainReads...)
		}
		for document, paths := range header.Reads.Excerpts {
			excerpts[document] = append(excerpts[document], paths...)
		}
	}
	for _, kind := range s.WiredKinds() {
		kinds = append(kinds, kind.String())
	}
	return kinds, reads, excerpts
}

// keptMarks keeps of an annotation only the parts that a mark looks for.
func (p *Platform) keptMarks() (reads []redact.Read) {
	for _, mark := range p.Detect {
		if mark.Annotation != "" {
			only := []string{cmp.Or(mark.Has, ".+")}
			if mark.Lacks != "" {
				only = append(only, regexp.QuoteMeta(mark.Lacks))
			}
			fields := redact.Entries("ObjectMeta.annotations", []string{mark.Annotation})
			reads = append(reads, redact.Read{By: p.Name, Fields: fields, Only: only})
		}
	}
	return reads
}

// keyTest is an expression's test for a key, which reads no value.
var keyTest = regexp.MustCompile(`["'][\w./-]+["'] in `)

func (h *Header) kept() []redact.Read {
	annotations := slices.Concat(h.Reads.Annotations, redact.AnnotationsNamed(keyTest.ReplaceAllString(string(h.Text), "")))
	reads := []redact.Read{{
		By: h.Name, Fields: slices.Concat(redact.Entries("EnvVar.value", h.Reads.Env),
			redact.Entries("ObjectMeta.annotations", annotations)),
	}}
	needed := map[string][]string{}
	maps.Copy(needed, h.Reads.Fields)
	whole := slices.Clone(h.Reads.Kinds)
	for _, name := range h.Reads.ConfigMaps {
		whole = append(whole, configMapKind.Kind+"/"+name)
	}
	for _, objects := range whole {
		narrows := func(key string) bool { return key == objects || strings.HasPrefix(key, objects+"/") }
		if !slices.ContainsFunc(slices.Collect(maps.Keys(h.Reads.Fields)), narrows) {
			needed[objects] = []string{"*"}
		}
	}
	for _, objects := range slices.Sorted(maps.Keys(needed)) {
		kind, name, _ := strings.Cut(objects, "/")
		read := redact.Read{By: h.Name, Kinds: []string{kind}, Object: "*/" + cmp.Or(name, "*")}
		if kind == configMapKind.Kind {
			read.Fields = redact.Entries("ConfigMap.data", needed[objects])
		} else {
			for _, path := range needed[objects] {
				read.Fields = append(read.Fields, "."+path)
			}
		}
		reads = append(reads, read)
	}
	return reads
}

var (
	flagUse  = regexp.MustCompile(`\bflags(?:\.get\(|\[\??)["']([\w.-]+)["'][,\]]|\bflags\.\??(\w+)`)
	wordsUse = regexp.MustCompile(`\bcontainer\.\??(args|command)\b|\.get\(["'](args|command)["']`)
)

func (o *Operator) keptFlags() redact.Read {
	flags := slices.Clone(o.Reads.Flags)
	if flags == nil && wordsUse.Match(o.Text) {
		flags = []string{"*"}
	}
	for _, match := range flagUse.FindAllStringSubmatch(string(o.Text), -1) {
		flags = append(flags, match[1]+match[2])
	}
	return redact.Read{By: o.Name, Image: o.imagePattern(), Fields: redact.Entries("Container.args", flags)}
}
