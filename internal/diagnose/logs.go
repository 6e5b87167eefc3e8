package diagnose

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/credential"
	"github.com/willrun/willrun/internal/finding"
)

// LogReader returns the end of a container's log, or with previous that of its run before the present one.
type LogReader func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error)

const (
	shownLines  = 10
	longestLine = 300
	// More is read than is shown, so that a private key that begins above the last lines is still known for one.
	readLines = 100
	readBytes = 1 << 20
	// A log comes from a node, which may be the very thing that is down.
	logTimeout = 3 * time.Second
	mostLogs   = 25
)

// LiveLogs returns a reader of a live cluster's logs.
func LiveLogs(config *rest.Config) (LogReader, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, pod *corev1.Pod, container string, previous bool) (string, error) {
		ctx, stop := context.WithTimeout(ctx, logTimeout)
		defer stop()
		options := &corev1.PodLogOptions{
			Container: container, Previous: previous, TailLines: new(int64(readLines)), LimitBytes: new(int64(readBytes)),
		}
		result := client.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx)
		text, _ := result.Raw()
		return string(text), result.Error()
	}, nil
}

// attachLog gives a finding a container's last words: its log, or else its termination message.
func (w *installedWorkload) attachLog(found *finding.Finding, pod *corev1.Pod, c container) {
	if w.NoLogs {
		return
	}
	text, why := "", "a snapshot holds no logs"
	if w.Logs != nil && w.logsRead >= mostLogs {
		why = "many containers fail; ask about one workload for its log"
	} else if w.Logs != nil {
		w.logsRead++
		crashed := found.Code == finding.CrashLoop || len(found.Effects) > 0
		read, err := w.Logs(w.ctx, pod, c.Name, crashed && c.State.Terminated == nil && c.lastEnd() != nil)
		why = ""
		if err != nil {
			why = quote(err.Error())
		} else if !strings.HasPrefix(read, "unable to retrieve container logs for") {
			text = read
		}
	}
	if end := c.lastEnd(); strings.TrimSpace(text) == "" && end != nil {
		text = end.Message
	}
	if strings.TrimSpace(text) != "" {
		w.showLog(found, pod, text)
	} else if why != "" {
		w.gaps = append(w.gaps, finding.Gap{
			Code: finding.ResultUnknown, Subject: w.summary.Object,
			What: "the log of " + w.summary.String(), Why: why,
		})
		if found.Code == finding.CrashLoop {
			found.Advice = "Mend what its log says: kubectl logs --previous -n " + pod.Namespace + " " + pod.Name + " -c " + c.Name
		}
	}
}

var colours = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)

// showLog gives a finding the last lines of a container's words, for a terminal alone if they may hold a value that is not known.
func (w *installedWorkload) showLog(found *finding.Finding, pod *corev1.Pod, text string) {
	unread := w.learnPodSecrets(pod).either()
	lines := lastLines(w.scrubbed(colours.ReplaceAllString(strings.ToValidUTF8(text, "?"), "")))
	if unread == "" {
		found.Log = lines
	} else {
		withhold(found, unread, lines...)
	}
}

func lastLines(text string) []string {
	text = credential.Hide(text)
	var lines []string
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, shorten(line, longestLine))
		}
	}
	if len(lines) <= shownLines {
		return lines
	}
	// A stack trace pushes its own cause out of the last lines.
	last := lines[len(lines)-shownLines:]
	for _, line := range slices.Backward(lines[:len(lines)-shownLines]) {
		if crashHeading.MatchString(line) {
			return append([]string{line, "…"}, last[2:]...)
		}
	}
	return last
}

var crashHeading = regexp.MustCompile(`^(panic: |fatal error: |Exception in thread |Unhandled exception)`)
