package limit

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestWaitingDoesNotCountAsRenderTime(t *testing.T) {
	t.Setenv(RenderTime.Variable, "1ms")
	watch := &Watch{What: "the work"}
	resume := watch.Pause()
	if got, err := Run(watch, func() (int, error) { time.Sleep(4 * tick); return 7, nil }); got != 7 || err != nil {
		t.Errorf("paused: got %d, %v", got, err)
	}
	resume()
	if _, err := Run(watch, func() (int, error) { <-t.Context().Done(); return 7, nil }); !IsExceeded(err) {
		t.Errorf("resumed: got %v", err)
	}
}

func TestOnlyALimitStopsTheWork(t *testing.T) {
	for cause, want := range map[error]int{errors.New("a fault in the input"): 7, Exceeded("a limit"): 0} {
		got, err := Within(t.Context(), func(ctx context.Context) (int, error) { Stop(ctx, cause); return 7, nil })
		if got != want || errors.Is(err, cause) != (want == 0) {
			t.Errorf("%v: got %d, %v", cause, got, err)
		}
	}
}
