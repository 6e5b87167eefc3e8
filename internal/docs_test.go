package internal_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var relativeLink = regexp.MustCompile(`\]\(([^):#]+)(?:#[^)]*)?\)`)

func manualPages() []string {
	tasks, _ := filepath.Glob("../docs/*.md")
	others, _ := filepath.Glob("../docs/*/*.md")
	return append(tasks, others...)
}

func TestDocsLinkToWhatExistsAndTheReadmeListsThem(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	pages := manualPages()
	for _, page := range pages {
		if !strings.Contains(string(readme), "("+strings.TrimPrefix(page, "../")+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range relativeLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link[1])
			}
		}
	}
}

func TestLinksToSectionsHaveTheirHeadings(t *testing.T) {
	sectionLink := regexp.MustCompile(`\]\(([^):#]*)#([^)]*)\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)`)
	dropped := regexp.MustCompile(`[^\w -]`)
	pages := manualPages()
	anchors, texts := map[string]bool{}, map[string]string{}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		texts[page] = string(text)
		for _, title := range heading.FindAllStringSubmatch(string(text), -1) {
			anchors[page+"#"+strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")] = true
		}
	}
	for page, text := range texts {
		for _, link := range sectionLink.FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if !anchors[target+"#"+link[2]] {
				t.Errorf("%s links to %s#%s, which is no heading", page, link[1], link[2])
			}
		}
	}
}
