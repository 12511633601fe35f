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
	var stored []*record
	for _, a := range c.Attachments {
		file := c.make("file", spec.Args{"name": a.Filename, "mime_type": a.MIMEType, "added": todayText()})
		maps.Copy(file.Fields, place)
		file.data = a.Data
		stored = append(stored, file)
	}
	c.created = cmp.Or(c.created, stored[0])
	return names(stored)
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
		found := where(c.of("folder", c.home), func(f *record) bool { return c.path(f.ID) == path })
		if found == nil {
			return "", fmt.Errorf("there is no folder %q", path)
		}
		id = found[0].ID
	}
	return fmt.Sprintf("Stored %s in %s.", c.storeFiles(spec.Args{"folder_id": id}), cmp.Or(c.path(id), "Files")), nil
}

func (c *toolCall) findFiles() (string, error) {
	asked := c.text("folder")
	return c.show(where(c.of("file", c.home), func(file *record) bool {
		inside := asked == ""
		for f := c.byID[file.text("folder_id")]; f != nil && !inside; f = c.byID[f.text("parent_id")] {
			inside = asked == f.ID || strings.EqualFold(asked, f.name()) || strings.EqualFold(asked, c.path(f.ID))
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
