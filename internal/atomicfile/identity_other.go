//go:build !linux && !darwin

package atomicfile

import (
	"io/fs"
	"os"
)

// A new file cannot be given an old one's owner and access list here, so a Shared file is overwritten in place.

func hasHardLinks(fs.FileInfo) bool { return false }

func takeOwner(*os.File, fs.FileInfo) bool { return false }

func haveSameAttributes(string, string) bool { return false }
