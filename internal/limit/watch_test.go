package limit

import (
	"fmt"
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

func TestOnlyWorkThatIsLeftBehindIsARunaway(t *testing.T) {
	t.Setenv(RenderTime.Variable, "1ms")
	_, err := Run(&Watch{What: "the work"}, func() (int, error) { <-t.Context().Done(); return 7, nil })
	if got := Runaway(fmt.Errorf("a caller: %w", err)); got == nil || got.Error() != err.Error() {
		t.Errorf("got %v for %v", got, err)
	}
	if got := Runaway(Exceeded("a file is too large")); got != nil {
		t.Errorf("got %v", got)
	}
}
