//go:build !linux

package node

import (
	"fmt"
	"testing"
)

// Main runs the tests, and those that need a node are skipped.
func Main(m *testing.M) int {
	whySkipped = "a kubelet needs Linux"
	fmt.Println("Skipping the tests on a real kubelet:", whySkipped)
	return m.Run()
}
