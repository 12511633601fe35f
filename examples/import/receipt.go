package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/casa-sdk/casa-go/casa"
)

var errOutsideFolder = errors.New("the receipt must be a path within the folder, in quotes")

// driveOrScheme matches the start of a path such as C:/receipts or file:///receipts.
var driveOrScheme = regexp.MustCompile(`^[A-Za-z]+:/`)

// openReceipt returns the file at a path from house.json, which may have been typed on another system.
func openReceipt(folder fs.FS, written string) (casa.Attachment, error) {
	if file, err := casa.FSAttachment(folder, path.Clean(written)); err == nil {
		return file, nil
	}
	if strings.ContainsFunc(written, unicode.IsControl) {
		// JSON has read the \f in "receipts\fridge.pdf" as an escape.
		return casa.Attachment{}, fmt.Errorf(`the receipt %q has a control character: write each \ in it as /`, written)
	}
	wanted := path.Clean(strings.ReplaceAll(strings.TrimSpace(written), `\`, "/"))
	if wanted == "." || !fs.ValidPath(wanted) || driveOrScheme.MatchString(wanted) {
		return casa.Attachment{}, errOutsideFolder
	}

	found := "."
	for name := range strings.SplitSeq(wanted, "/") {
		entry, err := findEntry(folder, found, name)
		if err != nil {
			return casa.Attachment{}, fmt.Errorf("the receipt %q: %w", written, err)
		}
		found = path.Join(found, entry)
	}
	file, err := casa.FSAttachment(folder, found)
	// With the name from house.json, the file counts as the same one on every disk that the folder is copied to.
	file.Filename = path.Base(wanted)
	return file, err
}

// findEntry returns the name in dir that Windows or macOS would take for wanted.
func findEntry(folder fs.FS, dir, wanted string) (string, error) {
	entries, err := fs.ReadDir(folder, dir)
	if err != nil {
		return "", err
	}
	var matches, similar []string
	hasPlaceholder := false
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == wanted:
			return name, nil
		case isSameName(name, wanted):
			matches = append(matches, name)
		case isSameName(name, "."+wanted+".icloud"):
			hasPlaceholder = true
		case isSimilarName(name, wanted):
			similar = append(similar, name)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return "", fmt.Errorf("%q could be any of %+q: write one of them exactly", wanted, matches)
	case hasPlaceholder:
		return "", fmt.Errorf("%q is only in iCloud: download it first", wanted)
	case len(similar) > 0:
		return "", fmt.Errorf("%q does not exist, but %+q does, which is spelled differently", wanted, similar)
	}
	return "", fmt.Errorf("%q does not exist", wanted)
}

// isSameName ignores case, how accents are encoded, and the kind of space.
func isSameName(a, b string) bool { return strings.EqualFold(norm.NFKC.String(a), norm.NFKC.String(b)) }

// isSimilarName also ignores accents, punctuation, and the extension, which file managers hide.
// Such a name may be another document's, so it is only suggested.
func isSimilarName(name, wanted string) bool {
	stem := func(file string) string { return lettersAndDigits(strings.TrimSuffix(file, path.Ext(file))) }
	return stem(name) == stem(wanted) || stem(name) == lettersAndDigits(wanted)
}

func lettersAndDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(text))
}
