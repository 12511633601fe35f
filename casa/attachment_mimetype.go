package casa

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// headSize is how many bytes at the start of a file are used to detect its type.
const headSize = 4096

const (
	unknownType = "application/octet-stream"
	plainText   = "text/plain"
	pdfType     = "application/pdf"
	tiffType    = "image/tiff"
	zipType     = "application/zip"
	oleType     = "application/x-ole-storage" // the container of older Office files, and of any with a password

	openXML  = "application/vnd.openxmlformats-officedocument."
	docxType = openXML + "wordprocessingml.document"
	xlsxType = openXML + "spreadsheetml.sheet"
	pptxType = openXML + "presentationml.presentation"
	openDoc  = "application/vnd.oasis.opendocument."
)

// textFormats are the types of text files, by extension. The system's own
// table is not used, because it differs from one machine to the next.
var textFormats = map[string]string{
	".txt": plainText, ".text": plainText, ".log": plainText, ".md": "text/markdown", ".markdown": "text/markdown",
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".rtf": "text/rtf",
	".html": "text/html", ".htm": "text/html", ".xml": "text/xml", ".json": "application/json",
	".yaml": "application/yaml", ".yml": "application/yaml",
	".ics": "text/calendar", ".vcf": "text/vcard", ".eml": "message/rfc822", ".mbox": "application/mbox",
	".ofx": "application/x-ofx", ".qfx": "application/vnd.intu.qfx", ".qbo": "application/vnd.intu.qbo",
	".qif": "application/x-qif",
	".dxf": "image/vnd.dxf",
}

// binaryFormats has the formats that start with the same bytes, so that only the extension tells them apart. Its keys
// are the type that the content shows, and then the extension.
var binaryFormats = map[string]map[string]string{
	zipType: {
		".pages": "application/vnd.apple.pages", ".numbers": "application/vnd.apple.numbers",
		".key":    "application/vnd.apple.keynote",
		".pkpass": "application/vnd.apple.pkpass", ".usdz": "model/vnd.usdz+zip", ".3mf": "model/3mf",
		".odt": openDoc + "text", ".ods": openDoc + "spreadsheet", ".odp": openDoc + "presentation",
		".odg": openDoc + "graphics",
		".xps": "application/vnd.ms-xpsdocument", ".oxps": "application/oxps",
		".vsdx": "application/vnd.ms-visio.drawing.main+xml",
		".epub": "application/epub+zip", ".kmz": "application/vnd.google-earth.kmz",
	},
	docxType: {
		".docx": docxType, ".dotx": openXML + "wordprocessingml.template",
		".docm": "application/vnd.ms-word.document.macroEnabled.12",
		".dotm": "application/vnd.ms-word.template.macroEnabled.12",
	},
	xlsxType: {
		".xlsx": xlsxType, ".xltx": openXML + "spreadsheetml.template",
		".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.12",
		".xltm": "application/vnd.ms-excel.template.macroEnabled.12",
		".xlsb": "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
	},
	pptxType: {
		".pptx": pptxType, ".potx": openXML + "presentationml.template", ".ppsx": openXML + "presentationml.slideshow",
		".pptm": "application/vnd.ms-powerpoint.presentation.macroEnabled.12",
		".potm": "application/vnd.ms-powerpoint.template.macroEnabled.12",
		".ppsm": "application/vnd.ms-powerpoint.slideshow.macroEnabled.12",
	},
	oleType: {
		".doc": "application/msword", ".xls": "application/vnd.ms-excel", ".ppt": "application/vnd.ms-powerpoint",
		".pps": "application/vnd.ms-powerpoint", ".msg": "application/vnd.ms-outlook",
		".pub": "application/vnd.ms-publisher", ".vsd": "application/vnd.visio", ".wps": "application/vnd.ms-works",
	},
	tiffType: { // cameras' raw photos
		".dng": "image/x-adobe-dng", ".cr2": "image/x-canon-cr2", ".nef": "image/x-nikon-nef",
		".arw": "image/x-sony-arw", ".pef": "image/x-pentax-pef",
	},
	"video/mp4": {".m4a": "audio/x-m4a", ".cr3": "image/x-canon-cr3"},
}

// signedFormats start with a signature of their own, so their extension is used only if the content shows no type.
var signedFormats = map[string]string{
	".pdf": pdfType, ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".png": "image/png", ".webp": "image/webp",
	".heic": "image/heic", ".heif": "image/heif", ".tif": tiffType, ".tiff": tiffType,
	".orf": "image/x-olympus-orf", ".raf": "image/x-fuji-raf", ".rw2": "image/x-panasonic-rw2",
}

// detectType returns a file's MIME type. The content decides, and the name is used only where the content fits several
// types or none.
func detectType(name string, head []byte) string {
	ext := strings.ToLower(path.Ext(name))
	found := mimetype.Detect(head)
	detected, _, _ := strings.Cut(found.String(), ";")
	switch {
	case isText(found): // handled below
	case isProse(head) && found.Extension() != ext:
		// The first letters of this text only happen to be a signature, as in "MZ Plumbing" or "BMW service".
		detected = plainText
	case detected == unknownType:
		return cmp.Or(typeByName(ext), detected)
	case detected == zipType || detected == oleType:
		return cmp.Or(anyBinaryFormat(ext), detected)
	default:
		return cmp.Or(binaryFormats[detected][ext], detected)
	}
	if detected == plainText && ext != ".key" { // a .key file that holds text is not a Keynote file
		return cmp.Or(typeByName(ext), plainText)
	}
	return cmp.Or(textFormats[ext], detected) // the content cannot tell text formats apart reliably
}

func typeByName(ext string) string {
	return cmp.Or(textFormats[ext], signedFormats[ext], anyBinaryFormat(ext))
}

func anyBinaryFormat(ext string) string {
	for _, formats := range binaryFormats {
		if mimeType, ok := formats[ext]; ok {
			return mimeType
		}
	}
	return ""
}

func isText(m *mimetype.MIME) bool {
	return m != nil && (strings.HasPrefix(m.String(), plainText) || isText(m.Parent()))
}

// isProse reports whether head looks like ordinary text: it has no control characters other than
// whitespace, and it is not PDF or PostScript, which can also be written without them.
func isProse(head []byte) bool {
	isControl := func(b byte) bool { return b < ' ' && !strings.ContainsRune("\t\n\f\r", rune(b)) }
	start := bytes.TrimLeft(head, "\ufeff \t\r\n")
	isPDFOrPostScript := bytes.HasPrefix(start, []byte("%PDF-")) || bytes.HasPrefix(start, []byte("%!PS"))
	return !isPDFOrPostScript && !slices.ContainsFunc(head, isControl)
}
