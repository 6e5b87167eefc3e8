package fix

import "testing"

func TestACostIsToldOnce(t *testing.T) {
	change := Change{Cost: "It had a cpu request of 1.5. With less it may be throttled."}
	change.addCost("It had a cpu request of 2. With less it may be throttled.")
	if want := "It had a cpu request of 1.5. With less it may be throttled. It had a cpu request of 2."; change.Cost != want {
		t.Errorf("the cost is %q, want %q", change.Cost, want)
	}
}
