package spec

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const (
	notANumber      = "must be a finite number, such as 1250.5 or 3"
	otherCurrency   = notANumber + ": it is in dollars, and no other currency is converted"
	ambiguousNumber = notANumber + ": its comma or point could mark either thousands or decimals, " +
		"so write it without a thousands mark, and without exactly three decimals"
)

var (
	dollarsBefore = regexp.MustCompile(`^([-+]?)(?:\$|us\$|usd) ?`)
	dollarsAfter  = regexp.MustCompile(` ?(\$|usd|dollars?)$`)
	currencyCode  = regexp.MustCompile(`\b(eur|euros?|gbp|cad|aud|brl|chf|jpy|mxn)\b`)

	// units holds what may follow a number, by the suffix of its parameter's name.
	units = map[string]*regexp.Regexp{
		"_pct":    regexp.MustCompile(` ?(%|percent)$`),
		"_sqft":   regexp.MustCompile(` ?(sq\.? ?ft\.?|ft²|square feet)$`),
		"_months": regexp.MustCompile(` ?months?$`),
		"minutes": regexp.MustCompile(` ?min(ute)?s?$`),
	}
)

// The ways to group the digits of a number's whole part.
const (
	groupedByCommas = `[1-9]\d{0,2}(?:,\d{3})+`
	groupedByPoints = `[1-9]\d{0,2}(?:\.\d{3})+`
	groupedBySpaces = `[1-9]\d{0,2}(?:[ '’]\d{3})+`
	groupedInLakhs  = `[1-9]\d?(?:,\d\d)+,\d{3}` // 12,34,567, as in India
)

var (
	// In both notations, the first group is the whole part and the second is the decimals.
	decimalPoint = regexp.MustCompile(
		`^([-+]?(?:\d*|` + groupedByCommas + `|` + groupedInLakhs + `|` + groupedBySpaces + `))(?:\.(\d+))?$`)
	decimalComma = regexp.MustCompile(
		`^([-+]?(?:\d+|` + groupedByPoints + `|` + groupedBySpaces + `))(?:,(\d+))?$`)

	withExponent  = regexp.MustCompile(`^[-+]?\d+(\.\d+)?e[-+]?\d+$`)
	groupingMarks = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "")
)

// readNumber reads a number that a person wrote as text, or says why it cannot.
// It tries both a decimal point and a decimal comma, and refuses a text for which they disagree.
func (p *Param) readNumber(text string) (number float64, problem string) {
	text = strings.ToLower(collapseSpaces(text))
	text = strings.ReplaceAll(text, "−", "-")
	digits := p.withoutUnit(text)
	if p.Money && namesCurrency(digits) {
		return 0, otherCurrency
	}

	byPoint, fitsPoint := readNotation(decimalPoint, digits)
	byComma, fitsComma := readNotation(decimalComma, digits)
	switch {
	case fitsPoint && fitsComma && byPoint != byComma:
		return p.chooseReading(text, byPoint, byComma)
	case fitsPoint:
		return byPoint, ""
	case fitsComma:
		return byComma, ""
	case withExponent.MatchString(digits):
		return readPlainNumber(digits)
	}
	return 0, notANumber
}

// chooseReading picks the value of a text such as 1,299 or 6.125, whose comma or point could mark either thousands or
// decimals. It fails unless the parameter or a dollar sign rules out one of the two.
func (p *Param) chooseReading(text string, byPoint, byComma float64) (number float64, problem string) {
	hasComma := strings.Contains(text, ",")
	isRate := strings.HasSuffix(p.Name, "_pct") // A rate is never in the thousands.
	switch {
	case isRate && hasComma:
		return byComma, ""
	case isRate:
		return byPoint, ""
	case hasComma && dollarsBefore.MatchString(text): // $1,299 is the American way to write thousands.
		return byPoint, ""
	}
	return 0, ambiguousNumber
}

// withoutUnit removes the parameter's own unit, and leaves any other.
func (p *Param) withoutUnit(text string) string {
	if p.Money {
		text = dollarsBefore.ReplaceAllString(text, "$1")
		return dollarsAfter.ReplaceAllString(text, "")
	}
	for suffix, unit := range units {
		if strings.HasSuffix(p.Name, suffix) {
			return unit.ReplaceAllString(text, "")
		}
	}
	return text
}

func namesCurrency(text string) bool {
	return currencyCode.MatchString(text) || strings.ContainsFunc(text, isCurrencySign)
}

func isCurrencySign(r rune) bool { return unicode.Is(unicode.Sc, r) }

func collapseSpaces(text string) string { return strings.Join(strings.Fields(text), " ") }

func readNotation(notation *regexp.Regexp, text string) (number float64, fits bool) {
	parts := notation.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	plain := groupingMarks.Replace(parts[1])
	if decimals := parts[2]; decimals != "" {
		plain += "." + decimals
	}
	number, problem := readPlainNumber(plain)
	return number, problem == ""
}

// plainNumber bounds the digits and the exponent, so that the exact comparison below stays cheap.
var plainNumber = regexp.MustCompile(`^[-+]?\d{0,30}(\.\d{1,30})?([eE][-+]?\d{1,2})?$`)

// readPlainNumber reads a number in JSON's notation. It refuses one whose value would change when it is converted to
// a float64 and encoded again.
func readPlainNumber(text string) (number float64, problem string) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, notANumber
	}
	sentText := strconv.FormatFloat(number, 'f', -1, 64)
	if sentText == text {
		return number, ""
	}
	if !plainNumber.MatchString(text) {
		return 0, notANumber
	}
	written, _ := new(big.Rat).SetString(text)
	sent, _ := new(big.Rat).SetString(sentText)
	if written.Cmp(sent) != 0 {
		return 0, notANumber
	}
	return number, ""
}
