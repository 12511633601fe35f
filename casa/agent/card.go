package agent

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Field is one line of a [Request]'s card.
type Field struct {
	Name  string `json:"name"`  // the argument, or "files"
	Label string `json:"label"` // such as "Due date"
	Value string `json:"value"` // one line of plain text, such as $240.50; what a model or Casa wrote is quoted
}

// drawCard fills in the parts of req that a person reads.
func (ts *Toolset) drawCard(ctx context.Context, req *Request, c *checked, earlier ledger.Write) {
	if req.Title = c.Title; c.Physical {
		req.Title += " (real water)"
	}
	records := ts.nameRecords(ctx, c)
	for i := range c.Params {
		p := &c.Params[i]
		value, named := records[p.Name]
		if !named {
			value = inWords(p, c.args[p.Name])
		}
		if value != "" {
			req.Fields = append(req.Fields, Field{p.Name, p.Label, value})
		}
	}
	for _, f := range req.Files {
		req.Fields = append(req.Fields, Field{filesArg, "File", fmt.Sprintf("%s (%s)", quote(f.Name), fileSize(f.Size))})
	}
	switch {
	case earlier.Unfinished():
		req.Notice = "This repeats an earlier call that may have been done. Approving it could make a second record, which cannot be deleted."
	case earlier.State == ledger.Done:
		req.Notice = "This repeats an earlier call that was done in the last 10 minutes. Approving it makes a second record, which cannot be deleted."
	}

	lines := []string{req.Title}
	for _, f := range req.Fields {
		lines = append(lines, "  "+f.Label+": "+f.Value)
	}
	req.Summary = strings.TrimSpace(strings.Join(append(lines, req.Notice), "\n"))
}

// inWords returns "" for an argument that needs no line.
func inWords(p *spec.Param, value any) string {
	switch v := value.(type) {
	case string:
		if v == "" {
			return "erase the present text"
		}
		if p.Kind != spec.Text || p.Enum != nil {
			return v // checked, so it is not the model's own text
		}
		return quote(v)
	case float64:
		if p.Money {
			return dollars(v)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		if v {
			return "yes"
		}
		return "no"
	}
	if p.DefaultsToToday {
		return "the day of approval"
	}
	return ""
}

// dollars groups the thousands and shows the cents, and never rounds.
func dollars(amount float64) string {
	digits, negative := strings.CutPrefix(strconv.FormatFloat(amount, 'f', -1, 64), "-")
	whole, cents, _ := strings.Cut(digits, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	text := "$" + whole + "." + cents + "00"[min(len(cents), 2):]
	if negative {
		return "-" + text
	}
	return text
}

func fileSize(bytes int64) string {
	switch {
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e3:
		return fmt.Sprintf("%d KB", bytes/1e3)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// quote escapes line breaks, control and direction characters, and the blanks that could fake a new line.
func quote(text string) string {
	const brailleBlank = '\u2800'
	var b strings.Builder
	for _, r := range strings.ReplaceAll(strconv.Quote(text), "  ", ` \x20`) {
		if r == brailleBlank || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
