// Package redact leaves of Kubernetes objects what willrun is known to read, and tells afterwards
// whether a policy would have read more.
package redact

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"sync"

	"github.com/willrun/willrun/internal/credential"
)

// Marker stands for a Secret's value, or for what looks like a credential. Any other redacted value is Marker, a dash and a digest.
const Marker = "willrun-redacted"

// encodedMarker is how base64 of anything that starts with Marker starts.
var encodedMarker = encode(Marker)[:len(Marker)/3*4]

// Is reports whether a value, plain or in base64, was redacted.
func Is(value string) bool {
	return strings.Contains(value, Marker) || strings.HasPrefix(value, encodedMarker)
}

// Redactor replaces values with digests. With the same salt, the same value gives the same digest.
type Redactor struct {
	Salt string
	// judged holds the answers of isCredential, since a workload's pods repeat their values.
	judged sync.Map
}

// New returns a Redactor with a random salt.
func New() *Redactor { return &Redactor{Salt: rand.Text()} }

func (r *Redactor) digest(value string) string {
	mac := hmac.New(sha256.New, []byte(r.Salt))
	mac.Write([]byte(value))
	return Marker + "-" + hex.EncodeToString(mac.Sum(nil)[:8])
}

func (r *Redactor) isCredential(name, value string) bool {
	key := sha256.Sum256([]byte(name + "\x00" + value))
	answer, known := r.judged.Load(key)
	if !known {
		answer = credential.Is(name, value) || credential.InDocument(value)
		r.judged.Store(key, answer)
	}
	return answer.(bool)
}

// standIn is what takes the place of a value that nothing reads. The salt is in the file, so a digest lets anyone
// confirm a guess, and a credential gets none.
func (r *Redactor) standIn(value string, at place) string {
	// A longer text is not searched, and so may hold one.
	const longestSearched = 64 << 10
	if at.enclosed || len(value) > longestSearched || r.isCredential(at.key, value) || credential.Mentioned(value) {
		return Marker
	}
	return r.digest(value)
}

// Name returns a name that a client has chosen freely, or a stand-in if it looks like a credential.
func (r *Redactor) Name(name string) string {
	if r.isCredential("", name) {
		return Marker
	}
	return name
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// HidesCredential reports whether a document has a redacted value with no digest.
func HidesCredential(document []byte) bool {
	return bytes.Count(document, []byte(Marker)) > bytes.Count(document, []byte(Marker+"-"))
}
