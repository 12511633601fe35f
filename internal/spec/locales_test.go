package spec_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"
)

const samples = 1500

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// The amounts are formatted by x/text from Unicode's locale data, so the test shares no notation with the reader.
func TestAnAmountOfAnyLocaleIsReadAsItsValueOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	locales := strings.Fields("en-US en-GB en-IN en-ZA de de-CH de-AT fr fr-CA es es-MX pt-BR pt-PT it nl sv pl ru ja ar")
	accepted := 0
	for range samples {
		field := pick(random, money, "update_room.dimensions_sqft", rate)
		digits, decimals := 1+random.IntN(9), random.IntN(4)
		affix := "%s"
		switch field {
		case money:
			decimals = random.IntN(3)
			affix = pick(random, "%s", "$%s", "%s $", "US$ %s", "%s USD")
		case rate:
			digits = 1 + random.IntN(2)
			affix = pick(random, "%s", "%s%%", "%s\u00a0%%")
		}
		// Zeros are frequent, because round amounts such as 250.000 are the ambiguous ones.
		plain := strconv.Itoa(1 + random.IntN(9))
		for range digits - 1 + decimals {
			plain += strconv.Itoa(pick(random, 0, random.IntN(10)))
		}
		want, err := strconv.ParseFloat(fmt.Sprintf("%se-%d", plain, decimals), 64)
		require.NoError(t, err)

		locale := pick(random, locales...)
		printer := message.NewPrinter(language.MustParse(locale))
		text := fmt.Sprintf(affix, printer.Sprint(number.Decimal(want, number.Scale(decimals))))
		if got, err := read(field, text); err == nil {
			require.Equal(t, any(want), got, "%s as %s writes it: %q", field, locale, text)
			accepted++
		}
	}
	t.Logf("read %d of %d", accepted, samples)
	assert.Greater(t, accepted, samples*8/10, "refusing everything is no way to pass")
}

var (
	localDays = []string{
		"2006-01-02", "2006/1/2", "2006.01.02", "20060102", "1/2/2006", "01/02/2006", "02/01/2006", "2.1.2006",
		"02-01-2006", "1/2/06", "02.01.06", "06-01-02", "2 Jan 2006", "02-Jan-2006", "Jan 2, 2006",
		"Monday, January 2, 2006", "Mon 2 January 2006",
	}
	// The clock "3:04" is that of a person who leaves out am or pm.
	localClocks = []string{"15:04", "15:04:05", "15.04", "15h04", "3:04", "3:04 PM", "3:04pm", "03:04:05 PM"}
)

func randomMinute(random *rand.Rand, zone *time.Location) time.Time {
	return time.Date(1990+random.IntN(60), 1, 1+random.IntN(365), random.IntN(24), 5*random.IntN(12), 0, 0, zone)
}

func TestATimeOfAnyLocaleIsReadAsItsValueOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	accepted := 0
	for range samples {
		dayLayout, clockLayout := pick(random, localDays...), pick(random, localClocks...)
		if dayLayout == "2006-01-02" && clockLayout == "3:04" {
			continue // After an ISO date, 10:30 is on the 24-hour clock by definition.
		}
		layout, offsetMinutes := dayLayout+pick(random, " ", ", ", " at ")+clockLayout, -7*60
		if random.IntN(3) == 0 {
			layout += pick(random, "-07:00", " -07:00", " -0700")
			offsetMinutes = pick(random, -600, -480, -210, 0, 60, 330, 345, 780)
		}
		want := randomMinute(random, time.FixedZone("", offsetMinutes*60))
		text := want.Format(layout)
		if got, err := read(moment, text); err == nil {
			require.Equal(t, want.Format(time.RFC3339), strings.Replace(got.(string), "+00:00", "Z", 1), text)
			accepted++
		}
		if got, err := read(day, want.Format(dayLayout)); err == nil {
			require.Equal(t, want.Format(time.DateOnly), got, want.Format(dayLayout))
		}
	}
	t.Logf("read %d of %d", accepted, samples)
	assert.Greater(t, accepted, samples*4/10, "refusing everything is no way to pass")
}

func TestARangeOfTimesIsNeverReadAsOneTime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range samples {
		from := randomMinute(random, time.UTC)
		until := from.Add(time.Duration(1+random.IntN(24)) * 30 * time.Minute)
		clockLayout := pick(random, localClocks...)
		text := from.Format(pick(random, localDays...)+" "+clockLayout) +
			pick(random, "-", " - ", " -", "–", " to ") + until.Format(clockLayout)
		_, err := read(start, text)
		require.Error(t, err, text)
	}
}
