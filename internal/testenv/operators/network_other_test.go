//go:build !linux

package operators

import "errors"

func isolated(func() int) (int, error) {
	return 0, errors.New("the operators run in a network namespace, which needs Linux")
}
