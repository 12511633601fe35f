package agent

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

const (
	maxListedFiles     = 50   // how many of a folder's files a model is shown
	maxListedNameBytes = 400  // how much of each file's name it is shown
	maxPathBytes       = 4096 // the longest name that a model may ask for; no disk allows a longer one
)

// offeredFiles holds the files that a model may attach. They come from the
// folder of [WithFiles], or are given one by one with [WithAttachments].
type offeredFiles struct {
	folder     fs.FS
	takesGiven bool // whether WithAttachments was used, even with no files
	given      []casa.Attachment
	givenNames []string // the Filename of each given file
}

// any reports whether the toolset was set up to offer files. There may still be none at present.
func (o *offeredFiles) any() bool { return o.folder != nil || o.takesGiven }

// give adds the files of [WithAttachments].
// A file whose name looks like an earlier one gets a number, as in "image (2).jpg".
func (o *offeredFiles) give(files []casa.Attachment) {
	o.takesGiven = true
	for _, file := range files {
		extension := path.Ext(file.Filename)
		stem := strings.TrimSuffix(file.Filename, extension)
		for number := 2; o.looksGiven(file.Filename); number++ {
			file.Filename = fmt.Sprintf("%s (%d)%s", stem, number, extension)
		}
		o.given = append(o.given, file)
		o.givenNames = append(o.givenNames, file.Filename)
	}
}

// looksGiven reports whether name could be taken for that of a given file.
func (o *offeredFiles) looksGiven(name string) bool { return len(lookAlikes(name, o.givenNames)) > 0 }

// open returns the files whose names the model wrote, and the exact names under which they are offered.
func (o *offeredFiles) open(written []string) (names []string, files []casa.Attachment, err error) {
	if len(written) > casa.MaxAttachments {
		return nil, nil, fmt.Errorf("files takes at most %d names", casa.MaxAttachments)
	}
	for _, writtenName := range written {
		if len(writtenName) > maxPathBytes {
			return nil, nil, fmt.Errorf("files: a name is longer than the limit of %d bytes", maxPathBytes)
		}
		name, file, err := o.find(writtenName)
		if err != nil {
			return nil, nil, err
		}
		if slices.Contains(names, name) {
			return nil, nil, fmt.Errorf("files has %q twice", name)
		}
		names = append(names, name)
		files = append(files, file)
	}
	return names, files, nil
}

// has reports whether value is the name of a file that the model may attach.
func (o *offeredFiles) has(value any) bool {
	name, _ := value.(string)
	if spec.IsEmpty(name) {
		return false
	}
	return o.looksGiven(name) || len(o.inFolder(name)) > 0
}

// find returns the one file that written means, and the name under which it is offered.
// The closest match wins. If a given file and a file in the folder have the same name, the given one wins.
func (o *offeredFiles) find(written string) (name string, file casa.Attachment, err error) {
	givenMatches := lookAlikes(written, o.givenNames)
	matches := givenMatches
	if !slices.Contains(givenMatches, written) {
		candidates := slices.Concat(o.inFolder(written), givenMatches)
		if closest := lookAlikes(cleanPath(written), candidates); len(closest) > 0 {
			matches = closest
		}
	}
	if len(matches) == 0 {
		return "", file, fmt.Errorf("files: %.200q is not on offer; these are: [%s]", written, o.list())
	}
	if len(matches) > 1 {
		return "", file, fmt.Errorf("files: %.200q could be any of %+.200q: write one of them exactly",
			written, matches)
	}

	name = matches[0]
	if slices.Contains(givenMatches, name) {
		return name, o.given[slices.Index(o.givenNames, name)], nil
	}
	file, err = casa.FSAttachment(o.folder, name)
	return o.folderName(name), file, err
}

// folderName returns the name under which a file in the folder is offered. That
// is its path, with "./" in front if the path could be taken for a given file.
func (o *offeredFiles) folderName(filePath string) string {
	if o.looksGiven(filePath) {
		return "./" + filePath
	}
	return filePath
}

func cleanPath(written string) string { return path.Clean(strings.TrimSpace(written)) }

// inFolder returns the paths in the folder that written could mean. It looks each
// part of the path up in a directory listing and does not just open the path,
// because os.DirFS would follow a symbolic link out of the folder.
func (o *offeredFiles) inFolder(written string) []string {
	if o.folder == nil {
		return nil
	}
	paths := []string{"."}
	for part := range strings.SplitSeq(cleanPath(written), "/") {
		wanted := appearance(part)
		var next []string
		for _, dir := range paths {
			entries, _ := fs.ReadDir(o.folder, dir) // If dir is a file or is unreadable, nothing in it matches.
			for _, entry := range entries {
				if offerable(entry) && strings.EqualFold(appearance(entry.Name()), wanted) {
					next = append(next, path.Join(dir, entry.Name()))
				}
			}
		}
		paths = next
	}
	return paths
}

// offerable is false for hidden entries, symbolic links and special files.
func offerable(entry fs.DirEntry) bool {
	hidden := strings.HasPrefix(entry.Name(), ".")
	return !hidden && (entry.IsDir() || entry.Type().IsRegular())
}

// list returns the files' names as a model is shown them: quoted, and separated by commas.
func (o *offeredFiles) list() string {
	var names []string
	for _, name := range o.givenNames {
		names = append(names, quoteName(name))
	}
	if o.folder != nil {
		names = append(names, o.listFolder()...)
	}
	return strings.Join(names, ", ")
}

// listFolder returns the quoted names of the folder's first files, and a remark if that is not all of them.
func (o *offeredFiles) listFolder() []string {
	var names []string
	_ = fs.WalkDir(o.folder, ".", func(name string, entry fs.DirEntry, err error) error {
		isRoot := name == "."
		switch {
		case isRoot && err != nil:
			names = append(names,
				fmt.Sprintf("none from the folder, which cannot be read at present (%.200q)", err))
			return nil
		case isRoot || err != nil:
			return nil
		case entry.IsDir() && !offerable(entry):
			return fs.SkipDir
		case entry.IsDir() || !offerable(entry):
			return nil
		case len(names) >= maxListedFiles:
			names = append(names, "and more that the user can name")
			return fs.SkipAll
		}
		names = append(names, quoteName(o.folderName(name)))
		return nil
	})
	return names
}

// quoteName returns a name as a JSON string, which is how the model will write it in a call.
func quoteName(name string) string { return string(encode(toolcall.Cut(name, maxListedNameBytes))) }
