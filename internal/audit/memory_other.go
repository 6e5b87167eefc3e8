//go:build !linux

package audit

func releaseProgram() {}
