package scrub

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/willrun/willrun/internal/prose"
)

// longestSpelledOut is the length above which a value is a large file, and is looked for in fewer forms.
const longestSpelledOut = 16 << 10

// quotations are the ways in which a message may quote a value.
func quotations(value string) []string {
	trimmed := strings.TrimSpace(value)
	if len(value) > longestSpelledOut {
		return distinct(trimmed, inGo(trimmed), inJSON(trimmed))
	}
	forms := []string{
		trimmed, prose.OneLine(value), strings.ToLower(trimmed), strings.ToUpper(trimmed),
		inGo(trimmed), inGo(inGo(trimmed)), inner(strconv.QuoteToASCII(trimmed)), inJSON(trimmed), inGo(inJSON(trimmed)),
		strings.ReplaceAll(trimmed, "'", "''"), html.EscapeString(trimmed),
		url.QueryEscape(trimmed), url.PathEscape(trimmed), url.User(trimmed).String(),
	}
	if strings.Contains(trimmed, "\n") {
		forms = append(forms, inGo(value), inJSON(value))
	}
	// Helm reads each number of a values file as a float, and a template prints a large one with an exponent.
	if number, err := strconv.ParseFloat(trimmed, 64); err == nil {
		forms = append(forms, fmt.Sprint(number), strconv.FormatFloat(number, 'g', -1, 64), strconv.FormatFloat(number, 'f', -1, 64))
	}
	return distinct(forms...)
}

func inGo(text string) string { return inner(strconv.Quote(text)) }

func inJSON(text string) string {
	encoded, _ := json.Marshal(text) // A string cannot fail.
	return inner(string(encoded))
}

func inner(quoted string) string { return quoted[1 : len(quoted)-1] }

// linesOf returns the lines of a file, but for those that are a brace or a keyword.
func linesOf(value string) (lines []string) {
	const shortestLine = 8
	if len(value) > longestSpelledOut || !strings.Contains(strings.TrimSpace(value), "\n") {
		return nil
	}
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			lines = append(lines, line)
		}
	}
	return lines
}

// encodings are what a template's or a policy's functions make of a value. A digest would let a reader test a guess.
func encodings(value string) []string {
	data := []byte(value)
	encoded := base64.StdEncoding.EncodeToString(data)
	if len(value) < shortestSecret || len(value) > longestSpelledOut {
		return []string{encoded}
	}
	forms := []string{
		encoded, base64.StdEncoding.EncodeToString([]byte(encoded)), base32.StdEncoding.EncodeToString(data),
		fmt.Sprintf("%x", md5.Sum(data)), fmt.Sprintf("%x", sha1.Sum(data)), fmt.Sprintf("%x", sha512.Sum512(data)),
		fmt.Sprintf("%x", sha256.Sum256(data)), fmt.Sprintf("%x", sha256.Sum256([]byte(encoded))), fmt.Sprint(adler32.Checksum(data)),
	}
	if !strings.Contains(strings.TrimSpace(value), "\n") {
		// Go prints a Secret's bytes as a list of numbers.
		forms = append(forms, hex.EncodeToString(data), inner(fmt.Sprintf("%d", data)))
	}
	trimmed := []byte(strings.TrimSpace(value))
	return distinct(append(forms, withinBase64(trimmed, 0), withinBase64(trimmed, 1), withinBase64(trimmed, 2))...)
}

// withinBase64 returns the characters that depend on the data alone, when so many bytes come before it in a longer text.
func withinBase64(data []byte, before int) string {
	const bitsPerCharacter = 6
	encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, before), data...))
	start, end := (8*before+bitsPerCharacter-1)/bitsPerCharacter, 8*(before+len(data))/bitsPerCharacter
	return encoded[min(start, end):end]
}

func distinct(texts ...string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
