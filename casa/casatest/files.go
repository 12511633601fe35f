package casatest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// storeFiles stores the call's attachments, and returns their names, separated by commas. place holds the field
// that says where they belong: either folder_id or record_id.
func (call *toolCall) storeFiles(place spec.Args) string {
	var names []string
	for _, a := range call.Attachments {
		file := call.make("file", spec.Args{"name": a.Filename, "mime_type": a.MIMEType, "added": todayText()})
		maps.Copy(file.Fields, place)
		if !call.forget {
			file.data = a.Data
		}
		call.created, names = cmp.Or(call.created, file), append(names, a.Filename)
	}
	return strings.Join(names, ", ")
}

func (call *toolCall) attachFile() (string, error) {
	kind, id := call.text("target_type"), call.text("target_id")
	if kind == "home" {
		id = call.home.id
	} else if err := call.checkID(kind, id); err != nil {
		return "", err
	}
	return fmt.Sprintf("Stored %s with the %s.", call.storeFiles(spec.Args{"record_id": id}), kind), nil
}

func (call *toolCall) uploadToFiles() (string, error) {
	id := call.text("folder_id")
	if path := call.text("folder"); id == "" && path != "" {
		folder := call.folderAt(path)
		if folder == nil {
			return "", fmt.Errorf("there is no folder %q", path)
		}
		id = folder.ID
	}
	names := call.storeFiles(spec.Args{"folder_id": id})
	return fmt.Sprintf("Stored %s in %s.", names, cmp.Or(call.path(id), "Files")), nil
}

// folderAt returns the home's folder with that full path, or nil.
func (call *toolCall) folderAt(path string) *record {
	for _, folder := range call.of("folder", call.home) {
		if call.path(folder.ID) == path {
			return folder
		}
	}
	return nil
}

func (call *toolCall) findFiles() (string, error) {
	asked := call.text("folder")
	return call.show(where(call.of("file", call.home), func(file *record) bool {
		inside := asked == ""
		for f := call.byID[file.text("folder_id")]; f != nil && !inside; f = call.byID[f.text("parent_id")] {
			inside = asked == f.ID || asked == f.name() || asked == call.path(f.ID)
		}
		return inside && call.matches(file, "name")
	})), nil
}

func (call *toolCall) readDocument() (string, error) {
	file := call.subject
	mimeType := file.text("mime_type")
	isReadable := mimeType == "application/pdf" || strings.HasPrefix(mimeType, "image/")
	if !isReadable {
		return "", errors.New(file.name() + " is neither a PDF nor a photo")
	}
	return cmp.Or(
		call.answers[[2]string{file.name(), strings.ToLower(call.text("question"))}],
		call.answers[[2]string{file.name(), ""}],
		file.name()+" does not answer that.",
	), nil
}
