package blockyaml

import (
	"bytes"

	kubeyaml "sigs.k8s.io/yaml"
)

// keyword returns the JSON of the words that YAML 1.1 takes as no string, or "".
func keyword(text []byte) string {
	switch string(text) {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return "true"
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return "false"
	case "~", "null", "Null", "NULL":
		return "null"
	}
	return ""
}

// mayBeNumber is false only for what is surely no number, such as 100m, an IP address, a UID or a flag.
func mayBeNumber(text []byte) bool {
	if first := text[0]; first-'0' > 9 && first != '-' && first != '+' && first != '.' || string(text) == "." {
		return false
	}
	dots, signs := 0, 0
	for _, char := range text {
		switch lower := char | 0x20; {
		case char == '.':
			dots++
		case char == '-' || char == '+':
			signs++
		case char-'0' <= 9 || lower-'a' < 6 || lower == 'x' || lower == 'o' || char == '_':
		case (lower == 'i' || lower == 'n') && dots > 0 && len(text) <= len("-.inf"):
		default:
			return false
		}
	}
	return dots <= 1 && signs <= 2
}

func isString(plain []byte) bool {
	return keyword(plain) == "" && !mayBeNumber(plain) && string(plain) != "<<"
}

// isDecimal reports whether JSON writes the whole number in the same way.
func isDecimal(text []byte) bool {
	const safeDigits = 18
	digits := bytes.TrimPrefix(text, []byte("-"))
	return len(digits) > 0 && len(digits) <= safeDigits && (digits[0] != '0' || len(text) == 1) &&
		!bytes.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// appendPlain adds a scalar that has no quotes. It asks the full parser about octals, fractions and their like.
func appendPlain(out, text []byte) (_ []byte, understood bool) {
	if word := keyword(text); word != "" {
		return append(out, word...), true
	}
	if !mayBeNumber(text) {
		return appendString(out, text), true
	}
	if isDecimal(text) {
		return append(out, text...), true
	}
	list, err := kubeyaml.YAMLToJSONStrict(append([]byte("- "), text...))
	if err != nil {
		return out, false
	}
	return append(out, list[1:len(list)-1]...), true
}

// escapes are those of encoding/json, for the characters that a scalar can hold here.
var escapes = [256]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`, '<': `\u003c`, '>': `\u003e`, '&': `\u0026`}

func appendString(out, text []byte) []byte {
	out = append(out, '"')
	copied := 0
	for i, char := range text {
		if escapes[char] != "" {
			out = append(append(out, text[copied:i]...), escapes[char]...)
			copied = i + 1
		}
	}
	return append(append(out, text[copied:]...), '"')
}
