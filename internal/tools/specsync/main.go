// Specsync compares openapi.json with Casa's API guide, and can bring it up to date.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/casa-sdk/casa-go/internal/tools/openapi"
)

const usage = `Usage: go -C internal/tools run ./specsync [-write | -reviewed FINGERPRINT] GUIDE

Lists each difference between openapi.json and Casa's API guide in Markdown, and
each section of the guide that is new, gone or changed since it was last reviewed.
It exits with 1 if there is any. GUIDE is a URL or a file. A relative path starts
at the repository's root.

-write applies the differences to openapi.json, and lists what is left for a
person. It deletes nothing, and marks no section as reviewed.

-reviewed records that you have read the listed sections, and that the spec and
the code follow them. Give it the fingerprint that was printed with the list, so
that it cannot mark a later version of the guide, which you have not seen.`

var (
	errDiffers    = errors.New("openapi.json differs from the guide")
	errUnreviewed = errors.New("the guide has changed since it was last reviewed")
)

// options holds the command line.
type options struct {
	source   string
	write    bool
	reviewed string // the fingerprint of the guide to mark as reviewed, or ""
}

func main() {
	if err := run("../..", os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "specsync:", err)
		os.Exit(1)
	}
}

func run(root string, args []string, out io.Writer) error {
	opts, err := parseArgs(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(out, usage)
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w\n\n%s", err, usage)
	}
	text, err := readGuide(root, opts.source)
	if err != nil {
		return fmt.Errorf("%s: %w", opts.source, err)
	}

	// The sections are checked even if the guide cannot be parsed, because they show where it has changed.
	sections, digestsPath := digestSections(text), filepath.Join(root, reviewedFile)
	specErr := syncSpec(filepath.Join(root, "openapi.json"), text, opts, out)
	switch {
	case errors.Is(specErr, errNotTheGuide):
		return specErr
	case opts.reviewed != "" && specErr != nil:
		return fmt.Errorf("nothing was marked as reviewed: %w", specErr)
	case opts.reviewed != "":
		return markReviewed(digestsPath, sections, opts.reviewed, out)
	}
	if err := errors.Join(specErr, checkSections(digestsPath, sections, out)); err != nil {
		return err
	}
	fmt.Fprintln(out, "openapi.json agrees with the guide.")
	return nil
}

// syncSpec lists the differences between the spec at path and the guide. With -write, it applies them first.
func syncSpec(path, guideText string, opts options, out io.Writer) error {
	parsed, err := parseGuide(guideText)
	if err != nil {
		return fmt.Errorf("%s: %w", opts.source, err)
	}
	doc, err := readSpec(path)
	if err != nil {
		return err
	}
	heading := "Differences"
	var chores []string
	if opts.write {
		var applied []string
		applied, chores, err = apply(path, compare(doc, parsed))
		if err != nil {
			return err
		}
		list(out, "Applied to openapi.json (now run go generate ./...)", applied)
		heading = "Differences left for a person"
		doc, err = readSpec(path)
		if err != nil {
			return err
		}
	}

	var differences []string
	for _, d := range compare(doc, parsed) {
		differences = append(differences, d.text)
	}
	list(out, heading, differences)
	list(out, "Left for a person", append(chores, unreviewed(doc, parsed)...))
	if len(differences) > 0 {
		return errDiffers
	}
	return nil
}

// checkSections lists the sections that differ from the digests at path.
func checkSections(path string, sections digests, out io.Writer) error {
	reviewed, err := readDigests(path)
	if err != nil {
		return err
	}
	changes := changedSections(reviewed, sections)
	if len(changes) == 0 {
		return nil
	}
	list(out, "Sections to review", changes)
	fmt.Fprintf(out, "Read them, and bring the spec and the code in line. Then run specsync with -reviewed %s.\n",
		sections.fingerprint())
	return errUnreviewed
}

// markReviewed stores the digests of the sections, if they are those of the guide that the person has read.
func markReviewed(path string, sections digests, fingerprint string, out io.Writer) error {
	if fingerprint != sections.fingerprint() {
		return fmt.Errorf("nothing was marked as reviewed: the guide does not have the fingerprint %q, "+
			"so run specsync without -reviewed, and read what it lists", fingerprint)
	}
	if err := writeDigests(path, sections); err != nil {
		return err
	}
	fmt.Fprintf(out, "The guide's %d sections are marked as reviewed. Commit %s.\n", len(sections), reviewedFile)
	return nil
}

// parseArgs takes the flags on either side of the guide.
func parseArgs(args []string) (opts options, err error) {
	flags := flag.NewFlagSet("specsync", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&opts.write, "write", false, "")
	flags.StringVar(&opts.reviewed, "reviewed", "", "")
	err = flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		opts.source = flags.Arg(0)
		err = flags.Parse(flags.Args()[1:])
	}
	switch {
	case err != nil:
		return opts, err
	case opts.source == "" || flags.NArg() > 0:
		return opts, errors.New("give one guide")
	case opts.write && opts.reviewed != "":
		return opts, errors.New("give -write and -reviewed in separate runs, and review the changes between them")
	}
	return opts, nil
}

func readSpec(path string) (openapi.Document, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return openapi.Document{}, err
	}
	doc, err := openapi.Parse(data)
	if err != nil {
		return doc, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

func list(out io.Writer, heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintln(out, heading+":")
	for _, line := range lines {
		fmt.Fprintln(out, "- "+line)
	}
	fmt.Fprintln(out)
}
