// Package ahead overlaps making the items of a sequence with using them.
package ahead

import (
	"iter"
	"sync"
)

// ByOne makes each next item in a goroutine while the loop's body has the one
// before. The goroutine has ended when the loop has.
func ByOne[T any](items iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		made, stop := make(chan T), make(chan struct{})
		var maker sync.WaitGroup
		defer maker.Wait()
		defer close(stop)
		maker.Go(func() {
			defer close(made)
			for item := range items {
				select {
				case made <- item:
				case <-stop:
					return
				}
			}
		})
		for item := range made {
			if !yield(item) {
				return
			}
		}
	}
}
