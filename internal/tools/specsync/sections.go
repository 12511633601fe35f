package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

// The parser understands only some of the guide's sentences. To notice a change in any other, specsync keeps a
// digest of each section as a person last reviewed it. It does not keep the text, which belongs to Casa.

// reviewedFile is where the digests are, from the repository's root.
const reviewedFile = "internal/tools/specsync/reviewed.json"

// digests maps the name of each section to the SHA-256 of its text.
type digests map[string]string

// preamble names any text before the first heading.
const preamble = "(before the first heading)"

var (
	headingLine = regexp.MustCompile(`^#{1,6} +(.*)`)
	fenceLine   = regexp.MustCompile("^ *(```|~~~)")
)

// digestSections splits a guide at its headings. Every line belongs to exactly one section,
// so if a heading is missed, its text only counts towards the section before it.
func digestSections(text string) digests {
	sections := map[string][]string{}
	name, inCode := preamble, false
	for line := range strings.SplitSeq(text, "\n") {
		if fenceLine.MatchString(line) {
			inCode = !inCode
		}
		if title := firstGroup(headingLine, line); title != "" && !inCode {
			name = sectionName(title, sections)
		}
		sections[name] = append(sections[name], line)
	}
	all := digests{}
	for name, lines := range sections {
		// Editors add and remove line ends at the end of a file.
		body := strings.TrimRight(strings.Join(lines, "\n"), "\n")
		if body != "" {
			all[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
		}
	}
	return all
}

// sectionName returns a short name for a heading, with a number if an earlier section has that name.
func sectionName(title string, earlier map[string][]string) string {
	title, _, _ = strings.Cut(title, " — ") // A scope's heading goes on with a description.
	title = strings.TrimSpace(strings.ReplaceAll(title, "`", ""))
	name := title
	for number := 2; earlier[name] != nil; number++ {
		name = fmt.Sprintf("%s (%d)", title, number)
	}
	return name
}

// changedSections lists each section that is new, gone or different since it was reviewed.
func changedSections(reviewed, current digests) (changes []string) {
	all := digests{}
	maps.Copy(all, reviewed)
	maps.Copy(all, current)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch {
		case reviewed[name] == "":
			changes = append(changes, fmt.Sprintf("the section %q is new", name))
		case current[name] == "":
			changes = append(changes, fmt.Sprintf("the section %q is gone", name))
		case current[name] != reviewed[name]:
			changes = append(changes, fmt.Sprintf("the section %q has changed", name))
		}
	}
	return changes
}

// fingerprint identifies one version of the whole guide.
func (d digests) fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(encode(d))))[:12]
}

// readDigests takes a missing file to mean that no section has been reviewed.
func readDigests(path string) (digests, error) {
	reviewed := digests{}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return reviewed, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &reviewed); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return reviewed, nil
}

func writeDigests(path string, reviewed digests) error {
	data, err := json.MarshalIndent(reviewed, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o644)
}
