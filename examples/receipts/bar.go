package main

import (
	"fmt"
	"io"
	"strings"
)

// bar shows how much of all the files has been sent.
type bar struct {
	out          io.Writer
	total, begun int64
	shown        int64 // percent
}

func newBar(out io.Writer, all []receipt) *bar { return &bar{out: out, total: size(all)} }

// next returns the progress function for the next call.
func (b *bar) next(batch []receipt) func(sent, total int64) {
	before, share := b.begun, size(batch)
	b.begun += share
	return func(sent, total int64) {
		if percent := 100 * (before + share*sent/total) / b.total; percent != b.shown {
			b.shown = percent
			fmt.Fprintf(b.out, "\r[%-25s] %3d%%", strings.Repeat("#", int(percent/4)), percent)
		}
	}
}

func size(receipts []receipt) (bytes int64) {
	for _, r := range receipts {
		bytes += r.file.Size()
	}
	return bytes
}
