package cli

import (
	"io"
	"log"
	"runtime/debug"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	controllerlog "sigs.k8s.io/controller-runtime/pkg/log"
)

// setUpProcess sets what Go and the libraries keep only once for a process. No package below this one does.
func setUpProcess() {
	// Some libraries log by themselves; what matters reaches the user as a finding or an error.
	log.SetOutput(io.Discard)
	klog.SetLogger(logr.Discard())
	controllerlog.SetLogger(logr.New(controllerlog.NullLogSink{}))
	// Past this Go crashes, and endless recursion must not get there before the message is out.
	debug.SetMaxStack(2_000_000_000)
}
