package casa

import (
	"path"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// headSize is how much of a file mimetype looks at.
const headSize = 4096

// vague are the types that say only how the content is packed.
var vague = []string{"application/octet-stream", "text/plain", "application/zip", "application/x-ole-storage"}

// household are the types for which a file's extension settles what its first
// bytes leave open, as with a CSV of one column or a large Word file.
var household = []string{
	"application/pdf", "image/jpeg", "image/png", "image/heic", "image/tiff", "image/webp",
	"text/plain", "text/csv", "text/tab-separated-values", "text/html", "text/xml", "application/json",
	"text/calendar", "text/vcard", "message/rfc822",
	"application/msword", "application/vnd.ms-excel", "application/vnd.ms-powerpoint", "application/vnd.ms-outlook",
	"application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	"application/vnd.openxmlformats-officedocument.presentationml.presentation",
	"application/vnd.oasis.opendocument.text", "application/vnd.oasis.opendocument.spreadsheet",
}

// detectType trusts the content over the name, except among kinds of text, where detection is a guess.
func detectType(name string, head []byte) string {
	found := mimetype.Detect(head)
	detected, _, _ := strings.Cut(found.String(), ";")
	if isVague := slices.Contains(vague, detected); isVague || isText(found) {
		for _, candidate := range household {
			named := mimetype.Lookup(candidate)
			if strings.EqualFold(named.Extension(), path.Ext(name)) && (isVague || isText(named)) {
				return candidate
			}
		}
	}
	return detected
}

func isText(m *mimetype.MIME) bool {
	return m != nil && (m.Is("text/plain") || isText(m.Parent()))
}
