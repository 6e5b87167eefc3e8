package finding

// AsWarnings turns each error into a warning that starts with the prefix.
func AsWarnings(findings []Finding, prefix string) []Finding {
	var warnings []Finding
	for _, found := range findings {
		if found.Severity == Error {
			found.Severity, found.Message = Warning, prefix+found.Message
		}
		warnings = append(warnings, found)
	}
	return warnings
}
