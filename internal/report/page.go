package report

import (
	"bufio"
	"io"
	"strings"
)

// Page writes the lines of any command's text. Errors are left to Flush, which returns the first.
type Page struct {
	Style
	out *bufio.Writer
}

// NewPage starts a page. It is complete once it is flushed.
func NewPage(to io.Writer, style Style) Page { return Page{style, bufio.NewWriter(to)} }

// Flush writes out what is left.
func (p Page) Flush() error { return p.out.Flush() }

// Verbatim writes text as it is.
func (p Page) Verbatim(text string) { _, _ = p.out.WriteString(text) }

// Line writes parts that are already safe to print, with no space at the end.
func (p Page) Line(parts ...string) {
	p.Verbatim(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// Paragraph wraps text after a lead, which is given as it is to be printed and with its width.
func (p Page) Paragraph(lead string, indent int, text string) {
	p.Hanging(lead, indent, p.Wrap(text, indent))
}

// Hanging writes the first line after a lead, and the others after an indent.
func (p Page) Hanging(lead string, indent int, lines []string) {
	for _, line := range lines {
		p.Line(lead, line)
		lead = strings.Repeat(" ", indent)
	}
}
