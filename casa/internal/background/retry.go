package background

import "time"

// Brief is a limit for [Retry] that allows three tries, for work that a caller is waiting for.
const Brief = 300 * time.Millisecond

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

// Retry calls try until it succeeds, or until it fails after limit has passed, and returns its last error.
// The pauses between tries start at 100 ms, and double up to 10 seconds.
func Retry(limit time.Duration, try func() error) error {
	giveUpAt := time.Now().Add(limit)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		err := try()
		if err == nil || !time.Now().Before(giveUpAt) {
			return err
		}
		time.Sleep(pause)
	}
}
