package connect

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
)

// AnyNumber lets [Flags.Parse] take as many arguments as the user gives.
const AnyNumber = -1

// Flags is an example's command line.
type Flags struct {
	*flag.FlagSet
	usage string
	out   io.Writer
}

// NewFlags returns an empty flag set. For -h, it writes usage to out, followed by the description of each flag.
func NewFlags(usage string, out io.Writer) *Flags {
	set := flag.NewFlagSet("", flag.ContinueOnError)
	set.SetOutput(io.Discard) // Main prints the error, and it should appear only once.
	return &Flags{FlagSet: set, usage: strings.TrimSpace(usage), out: out}
}

// Real defines the flag -real. Pass its value to [Choose].
func (f *Flags) Real() *bool {
	return f.Bool("real", false, "use the account of "+RealKey+", and not a sandbox")
}

// Parse reads the flags, and at most maxArgs other arguments, which Args then
// returns. Flags may come after those arguments, up to a "--". After -h it
// returns [flag.ErrHelp], which [Main] takes for success.
func (f *Flags) Parse(args []string, maxArgs int) error {
	var plain, literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	// Package flag stops at the first plain argument, and would take a later -h for one too.
	for len(args) > 0 {
		err := f.FlagSet.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			f.printUsage()
			return err
		}
		if err != nil {
			return fmt.Errorf("%w (-h shows the usage)", err)
		}
		args = f.Args()
		if len(args) > 0 {
			plain, args = append(plain, args[0]), args[1:]
		}
	}
	plain = append(plain, literal...)
	if maxArgs != AnyNumber && len(plain) > maxArgs {
		return fmt.Errorf("unexpected argument %q (-h shows the usage)", plain[maxArgs])
	}
	return f.FlagSet.Parse(append([]string{"--"}, plain...))
}

func (f *Flags) printUsage() {
	var defaults strings.Builder
	f.SetOutput(&defaults)
	f.PrintDefaults()
	fmt.Fprintln(f.out, f.usage)
	if defaults.Len() > 0 {
		fmt.Fprint(f.out, "\nFlags:\n", defaults.String())
	}
}
