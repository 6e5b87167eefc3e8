package cis

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/willrun/willrun/internal/cluster"
	"github.com/willrun/willrun/internal/credential"
)

// LogReader returns the whole log of a pod's kube-bench. It is called from several goroutines.
type LogReader func(context.Context, *corev1.Pod) ([]byte, error)

const (
	// longestLog is the kubelet's default size of one log file, and a hundred times a control-plane node's result.
	longestLog = 10 << 20
	// logReaders is more than is used for lists, since each log comes from another node, which may be slow to answer.
	logReaders = 32
)

// LiveLogs reads logs through the API server.
func LiveLogs(config *rest.Config) (LogReader, error) {
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, pod *corev1.Pod) ([]byte, error) {
		options := &corev1.PodLogOptions{Container: containerName, LimitBytes: new(int64(longestLog))}
		result := client.Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx)
		log, _ := result.Raw()
		return log, result.Error()
	}, nil
}

// readLogs reads each node's latest pod that has succeeded.
func (g *gatherer) readLogs() error {
	for _, object := range g.cluster.Select(cluster.KindFor[corev1.Pod](), "", jobLabels) {
		pod, isPod := object.(*corev1.Pod)
		if !isPod || pod.Status.Phase != corev1.PodSucceeded {
			continue
		}
		if e := g.evidence[pod.Spec.NodeName]; e != nil && (e.pod == nil || !finishedAt(pod).Before(finishedAt(e.pod))) {
			e.pod = pod
		}
	}
	group, ctx := errgroup.WithContext(g.ctx)
	group.SetLimit(logReaders)
	for _, e := range g.evidence {
		if e.pod != nil {
			group.Go(func() error { return g.readLog(ctx, e) })
		}
	}
	return errors.Join(group.Wait(), g.ctx.Err())
}

func (g *gatherer) readLog(ctx context.Context, e *evidence) error {
	if g.Logs == nil {
		e.unread = &Cause{
			Message: "its Job has finished, and a snapshot holds no logs",
			Advice:  "Run `willrun cis report --save FOLDER` on the live cluster, and give that folder here.",
		}
		return nil
	}
	log, err := g.Logs(ctx, e.pod)
	switch at := finishedAt(e.pod); {
	case apierrors.IsForbidden(err):
		e.unread = &Cause{Message: "no permission to get pods/log in namespace " + e.pod.Namespace, Advice: bindRole}
	case err != nil:
		e.unread = &Cause{
			Message: "its log cannot be read: " + lastCause(err), Advice: "Try again once the API server reaches the node's kubelet.",
		}
	default:
		if err := e.add(log, "Pod "+e.pod.Namespace+"/"+e.pod.Name, at); err != nil {
			e.faults = append(e.faults, Cause{Message: "its log " + err.Error(), Advice: scanAgain})
		} else if g.SaveTo != "" {
			return save(g.SaveTo, e.Name, log, at)
		}
	}
	return nil
}

// lastCause leaves out the addresses and names that an error begins with, which differ for every node.
func lastCause(err error) string {
	if request := new(url.Error); errors.As(err, &request) {
		err = request.Err
	}
	parts := strings.Split(err.Error(), ": ")
	return jobNames.ReplaceAllString(credential.Hide(parts[len(parts)-1]), "kube-bench-*")
}

func finishedAt(pod *corev1.Pod) time.Time {
	for _, status := range pod.Status.ContainerStatuses {
		if end := status.State.Terminated; end != nil && status.Name == containerName && !end.FinishedAt.IsZero() {
			return end.FinishedAt.Time
		}
	}
	return pod.CreationTimestamp.Time
}
