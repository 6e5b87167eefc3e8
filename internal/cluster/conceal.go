package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// shortestConcealed is the length below which a value, such as "admin", would blot out ordinary words.
const shortestConcealed = 6

// Conceal notes that a Secret's values were handed to a template, which may put them anywhere.
func (c *Cluster) Conceal(secret *corev1.Secret) {
	forms := redact.DataForms(secret.Data, shortestConcealed)
	for _, value := range secret.Data {
		// Charts change a value's letter case to make a name of it.
		if text := strings.TrimSpace(string(value)); len(text) >= shortestConcealed {
			forms = append(forms, strings.ToLower(text), strings.ToUpper(text))
		}
	}
	c.concealed = append(c.concealed, slices.Compact(slices.Sorted(slices.Values(forms)))...)
}

// Hide takes those values out of a text.
func (c *Cluster) Hide(text string) string { return redact.Hide(text, redact.Blank, c.concealed) }

// NameHider returns Hide for names, and does not keep the cluster in memory. It spares a value that is part of a
// public text: the user name postgres is in every name of the chart postgresql, and comes from no Secret there.
func (c *Cluster) NameHider(public []string) func(string) string {
	secrets := slices.DeleteFunc(slices.Clone(c.concealed), func(value string) bool {
		return slices.ContainsFunc(public, func(text string) bool { return strings.Contains(text, value) })
	})
	return func(name string) string { return redact.Hide(name, redact.Blank, secrets) }
}
