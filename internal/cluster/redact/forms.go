package redact

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/willrun/willrun/internal/prose"
)

// quotations are the ways in which a message may hold a whole value: as it is, on one line, or escaped by Go or as JSON.
func quotations(value string) []string {
	quoted := strconv.Quote(value)
	encoded, _ := json.Marshal(value) // A string cannot fail.
	return []string{strings.TrimSpace(value), prose.OneLine(value), quoted[1 : len(quoted)-1], string(encoded[1 : len(encoded)-1])}
}

// Forms returns the ways in which a message may quote a value: whole, or line by line.
func Forms(value string) []string {
	// A short line is a brace or a keyword, and a long value is a file, whose lines are too many to look for.
	const shortestLine, longestByLine = 8, 16 << 10
	forms := quotations(value)
	if len(value) <= longestByLine {
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				forms = append(forms, line)
			}
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return form == "" })
}

// DataForms returns the ways in which a message may quote the whole of a Secret's values, decoded or not.
// It leaves out those below a length, which would blot out ordinary words.
func DataForms(data map[string][]byte, shortest int) (forms []string) {
	for _, value := range data {
		if len(value) >= shortest {
			forms = append(append(forms, string(value), base64.StdEncoding.EncodeToString(value)), quotations(string(value))...)
		}
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return len(form) < shortest })
}

// SecretForms returns the Forms of all that an object's JSON holds, if it is a Secret.
func SecretForms(kind schema.GroupKind, document []byte) (forms []string) {
	if kind != (schema.GroupKind{Kind: "Secret"}) {
		return nil
	}
	// kubectl's copy may hold values that the Secret no longer has.
	applied := gjson.GetBytes(document, "metadata.annotations."+gjson.Escape(corev1.LastAppliedConfigAnnotation)).Str
	for _, field := range slices.Concat(gjson.GetManyBytes(document, "data", "stringData"), gjson.GetMany(applied, "data", "stringData")) {
		field.ForEach(func(_, value gjson.Result) bool {
			decoded, _ := base64.StdEncoding.DecodeString(value.String())
			forms = append(append(forms, Forms(value.String())...), Forms(string(decoded))...)
			return true
		})
	}
	return forms
}
