package casatest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// storeFiles keeps the call's files in that place, and returns their names.
func (c *toolCall) storeFiles(place spec.Args) string {
	var names []string
	for _, a := range c.Attachments {
		file := c.make("file", spec.Args{"name": a.Filename, "mime_type": a.MIMEType, "added": todayText()})
		maps.Copy(file.Fields, place)
		if !c.forget {
			file.data = a.Data
		}
		c.created, names = cmp.Or(c.created, file), append(names, a.Filename)
	}
	return strings.Join(names, ", ")
}

func (c *toolCall) attachFile() (string, error) {
	kind, id := c.text("target_type"), c.text("target_id")
	if kind == "home" {
		id = c.home.id
	} else if err := c.checkID(kind, id); err != nil {
		return "", err
	}
	return fmt.Sprintf("Stored %s with the %s.", c.storeFiles(spec.Args{"record_id": id}), kind), nil
}

func (c *toolCall) uploadToFiles() (string, error) {
	id := c.text("folder_id")
	if path := c.text("folder"); id == "" && path != "" {
		folder := c.folderAt(path)
		if folder == nil {
			return "", fmt.Errorf("there is no folder %q", path)
		}
		id = folder.ID
	}
	return fmt.Sprintf("Stored %s in %s.", c.storeFiles(spec.Args{"folder_id": id}), cmp.Or(c.path(id), "Files")), nil
}

// folderAt returns the home's folder with that full path, or nil.
func (c *toolCall) folderAt(path string) *record {
	for _, folder := range c.of("folder", c.home) {
		if c.path(folder.ID) == path {
			return folder
		}
	}
	return nil
}

func (c *toolCall) findFiles() (string, error) {
	asked := c.text("folder")
	return c.show(where(c.of("file", c.home), func(file *record) bool {
		inside := asked == ""
		for f := c.byID[file.text("folder_id")]; f != nil && !inside; f = c.byID[f.text("parent_id")] {
			inside = asked == f.ID || asked == f.name() || asked == c.path(f.ID)
		}
		return inside && c.matches(file, "name")
	})), nil
}

func (c *toolCall) readDocument() (string, error) {
	file := c.subject
	if t := file.text("mime_type"); t != "application/pdf" && !strings.HasPrefix(t, "image/") {
		return "", errors.New(file.name() + " is neither a PDF nor a photo")
	}
	return cmp.Or(
		c.answers[[2]string{file.name(), strings.ToLower(c.text("question"))}],
		c.answers[[2]string{file.name(), ""}],
		file.name()+" does not answer that.",
	), nil
}
