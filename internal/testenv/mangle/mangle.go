// Package mangle is for tests. It damages sample texts by a seeded chance, which fuzzes a reader in an ordinary
// build: `go test -fuzz` would first compile all of Kubernetes again.
package mangle

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	token = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\w./-]+|\s+|.`)
	// values keep a text well-formed more often than not, so that the damage gets past the parser.
	values = []string{
		"null", `""`, "0", "-1", "1.5", "1e99", "2147483648", "9223372036854775807", "true", "[]", "{}", "[null]", "[[]]", "[{}]",
		`{"a": null}`, `"é"`, `"*"`, `"a/b/c"`, `"."`, `"{{"`, `"[a("`, `"${"`,
	}
	debris = []string{
		"\n", "\n---\n", "\n- ", " ", "\t", "\r", ":", ",", "\\", "\"", "'", "[", "]", "{", "}", "(", ")", "&a ", "*a", "#", "\x00", "\xff",
	}
)

// Each calls check with every sample, and then with so many damaged ones. WILLRUN_FUZZ multiplies their number.
// A panic in check fails the test, and shows the text.
func Each(t *testing.T, rounds int, samples []string, check func(text string) error) {
	t.Helper()
	if factor, err := strconv.Atoi(os.Getenv("WILLRUN_FUZZ")); err == nil {
		rounds *= factor
	}
	for round := range len(samples) + rounds {
		text := samples[round%len(samples)]
		if round >= len(samples) {
			text = damage(rand.New(rand.NewPCG(uint64(round), 0)), text)
		}
		if err := try(check, text); err != nil {
			t.Fatalf("round %d: %v\non %q", round, err, text)
		}
	}
}

func try(check func(string) error, text string) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return check(text)
}

func damage(random *rand.Rand, text string) string {
	parts := token.FindAllString(text, -1)
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range 1 + random.IntN(3) {
		if len(parts) == 0 {
			break
		}
		at := random.IntN(len(parts))
		switch random.IntN(8) {
		case 0:
			parts = slices.Delete(parts, at, min(len(parts), at+1+random.IntN(8)))
		case 1:
			parts = slices.Insert(parts, at, pick(debris))
		case 2:
			parts[at] = pick(parts)
		default:
			replaceValue(parts, at, pick(values))
		}
	}
	return strings.Join(parts, "")
}

// replaceValue replaces what follows the next colon, with all that its brackets hold.
func replaceValue(parts []string, from int, value string) {
	at := from + slices.Index(parts[from:], ":") + 1
	for at < len(parts)-1 && strings.TrimSpace(parts[at]) == "" {
		at++
	}
	if at == len(parts) {
		return
	}
	for end, depth := at, 0; end < len(parts) && (end == at || depth > 0); end++ {
		switch parts[end] {
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		}
		parts[end] = ""
	}
	parts[at] = value
}
