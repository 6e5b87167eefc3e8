// Package demo holds the stories that `willrun demo` tells: files, and the commands to run on them.
package demo

import (
	"cmp"
	"embed"
	"io/fs"
)

//go:embed all:stories
var files embed.FS

// Story is a failure as people have met it.
type Story struct {
	Name   string
	Title  string
	Scenes []Scene
	// folder is under stories/. Without it, the folder has the story's name.
	folder string
}

// Scene is one real run of willrun.
type Scene struct {
	Narration string
	Command   string
	// Exit is the code that the command must end with for the narration to be true.
	Exit int
}

// Stories are in the order in which they are told.
var Stories = []Story{
	kubeBench,
	everyNode,
	trivyOperator,
	auditMemory,
	missingAudit,
	fluxOnAKS,
	readyAndIdle,
}

// Files returns the story's folder.
func (s Story) Files() (fs.FS, error) { return fs.Sub(files, "stories/"+cmp.Or(s.folder, s.Name)) }
