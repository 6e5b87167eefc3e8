package wait

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/willrun/willrun/internal/diagnose"
)

// logSpan is how long a log that was read stands for the container's.
const logSpan = 30 * time.Second

// cachedLogs reads each log once in a while, and keeps it when its pod has gone.
func cachedLogs(read diagnose.LogReader) diagnose.LogReader {
	type subject struct {
		pod, container string
		previous       bool
	}
	type answer struct {
		text string
		err  error
		at   time.Time
	}
	answers := map[subject]answer{}
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
		of := subject{string(pod.UID), container, previous}
		if last := answers[of]; time.Since(last.at) > logSpan {
			if text, err := read(ctx, pod, container, previous); err == nil || last.text == "" {
				last.text, last.err = text, err
			}
			last.at = time.Now()
			answers[of] = last
		}
		return answers[of].text, answers[of].err
	}
}
