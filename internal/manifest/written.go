package manifest

// Written stands for YAML text that is no manifest, such as a values file, so that its keys can be located.
// The text starts at the given line. The document has no JSON.
func Written(text []byte, start Source) Document {
	return Document{Source: start, written: newWrittenText(text, start.Line)}
}
