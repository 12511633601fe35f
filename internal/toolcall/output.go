package toolcall

import (
	"fmt"
	"strings"
)

// The default and the smallest limit on the size of an output, in bytes.
const (
	DefaultMaxOutput = 32 << 10
	MinOutput        = 2 << 10
)

// adviceBytes is how many bytes of an output are reserved for the text that a toolset adds to a service's answer,
// such as the notice that the answer was cut.
const adviceBytes = 1 << 10

// CheckMaxOutput returns an error if the value of a WithMaxOutput option is too small.
func CheckMaxOutput(maxOutput int) error {
	if maxOutput < MinOutput {
		return fmt.Errorf("WithMaxOutput needs at least %d bytes", MinOutput)
	}
	return nil
}

// FitAnswer shortens a service's answer so that it fits in an output of
// maxOutput bytes. An answer that was cut ends with a notice that includes advice.
func FitAnswer(text string, maxOutput int, advice string) string {
	room := maxOutput - adviceBytes
	if len(text) <= room {
		return text
	}
	shown := cutAtBoundary(text, room)
	return fmt.Sprintf("%s\n[The answer was cut after %d of its %d bytes, so do not take it for complete. %s]",
		shown, len(shown), len(text), advice)
}

// Cap limits the complete text of an output to maxOutput bytes, and marks a text that it has cut.
func Cap(text string, maxOutput int) string {
	const mark = "\n[The rest was cut.]"
	if len(text) <= maxOutput {
		return text
	}
	return Cut(text, maxOutput-len(mark)) + mark
}

// Cut returns at most maxBytes bytes of text, and never part of a character.
func Cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "")
}

// cutAtBoundary is like [Cut], but ends after a whole line, JSON member or word
// if that keeps more than half of the text. An ID or an amount is then not cut in two.
func cutAtBoundary(text string, maxBytes int) string {
	text = Cut(text, maxBytes)
	for _, boundary := range []string{"\n", `,"`, " "} {
		if at := strings.LastIndex(text, boundary); at > maxBytes/2 {
			return text[:at]
		}
	}
	return text
}

// Shorten cuts text to maxBytes bytes and adds an ellipsis, unless the result would be no shorter.
func Shorten(text string, maxBytes int) string {
	if len(text) > maxBytes+len("…") {
		return Cut(text, maxBytes) + "…"
	}
	return text
}
