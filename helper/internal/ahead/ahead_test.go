package ahead

import (
	"slices"
	"testing"
)

func TestItemsComeInOrder(t *testing.T) {
	want := []int{3, 1, 2}
	if got := slices.Collect(ByOne(slices.Values(want))); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLeavingTheLoopEndsAnEndlessSequence(t *testing.T) {
	made := 0
	for item := range ByOne(func(yield func(int) bool) {
		for yield(made) {
			made++
		}
	}) {
		if item == 5 {
			break
		}
	}
	if made != 6 {
		t.Errorf("%d items were taken, want 6", made)
	}
}
