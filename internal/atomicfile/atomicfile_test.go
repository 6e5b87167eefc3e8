package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailureLeavesTheOldFileAndNothingElse(t *testing.T) {
	folder := t.TempDir()
	path, full := filepath.Join(folder, "file"), errors.New("the disk is full")
	if err := errors.Join(Write(path, []byte("old"), 0o600), os.Mkdir(filepath.Join(folder, "folder"), 0o700)); err != nil {
		t.Fatal(err)
	}
	if err := Replace(path, 0o600, func(file *os.File) error {
		_, err := file.WriteString("half")
		return errors.Join(err, full)
	}); !errors.Is(err, full) {
		t.Errorf("a failed write gives %v", err)
	}
	if err := Write(filepath.Join(folder, "folder"), nil, 0o600); err == nil {
		t.Error("a folder was replaced")
	}
	text, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(folder); string(text) != "old" || len(left) != 2 {
		t.Errorf("the file holds %q, among %v", text, left)
	}
}
