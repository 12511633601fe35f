package simulation

import (
	"math"
	"math/rand/v2"
	"time"
)

// random makes the random choices of one goroutine. It is never shared, so no choice
// depends on the order in which goroutines run.
type random struct{ *rand.Rand }

func newRandom(seed, stream uint64) random {
	return random{rand.New(rand.NewPCG(scramble(seed), scramble(stream)))}
}

// scramble keeps neighbouring seeds from starting alike.
func scramble(n uint64) uint64 { return rand.NewPCG(n, n).Uint64() }

// fork returns a source for another goroutine.
func (r random) fork() random { return newRandom(r.Uint64(), r.Uint64()) }

// percent is true that many times in a hundred.
func (r random) percent(chance int) bool { return chance > 0 && r.IntN(100) < chance }

// between returns a number from least to most, both included.
func (r random) between(least, most int) int { return least + r.IntN(most-least+1) }

// duration makes each order of magnitude as likely as the next. It is exact to the
// nanosecond, so two events hardly ever share an instant.
func (r random) duration(least, most time.Duration) time.Duration {
	return time.Duration(float64(least) * math.Pow(float64(most)/float64(least), r.Float64()))
}

func pick[T any](rng random, from ...T) T { return from[rng.IntN(len(from))] }
