package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/willrun/willrun/internal/testenv/mangle"
)

func TestADamagedProfileIsLoadedOrRefusedByName(t *testing.T) {
	var samples []string
	for _, builtIn := range BuiltIn().All() {
		samples = append(samples, string(builtIn.About().Text))
	}
	file := filepath.Join(t.TempDir(), "own.yaml")
	mangle.Each(t, 100, samples, func(text string) error {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			return err
		}
		if _, err := Load([]string{file}, nil); err != nil && !strings.HasPrefix(err.Error(), file) {
			return fmt.Errorf("the error does not name the file: %w", err)
		}
		return nil
	})
}
