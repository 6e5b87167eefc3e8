package redact

import "github.com/willrun/willrun/internal/credential"

// Text returns a message or a log line without the credentials that it quotes.
func Text(text string) string { return credential.Hide(text) }
