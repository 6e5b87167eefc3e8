package cluster

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/cluster/redact"
)

// shortestConcealed is the length below which a value, such as "admin", would blot out ordinary words.
const shortestConcealed = 6

// Conceal notes that a Secret's values were handed to a template, which may put them anywhere.
func (c *Cluster) Conceal(secret *corev1.Secret) {
	c.concealed = append(c.concealed, redact.DataForms(secret.Data, shortestConcealed)...)
}

// Hide takes those values out of a text.
func (c *Cluster) Hide(text string) string { return redact.Hide(text, redact.Blank, c.concealed) }
