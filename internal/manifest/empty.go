package manifest

// IsEmpty reports whether a decoded value is null, or an empty string, map or list. Zero and false are not empty.
func IsEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil || value == ""
}
