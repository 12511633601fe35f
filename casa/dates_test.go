package casa_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

type dates struct {
	Day  casa.Date
	When casa.When
}

func TestDatesRoundTrip(t *testing.T) {
	for text, want := range map[string]dates{
		`{"Day":null,"When":null}`:                 {},
		`{"Day":"1500-01-01","When":"2200-12-31"}`: {casa.NewDate(1500, 1, 1), casa.On(2200, 12, 31)},
		`{"Day":"2028-02-29","When":"2026-10-01T09:30:00Z"}`: {casa.NewDate(2028, 2, 29),
			casa.At(time.Date(2026, 10, 1, 9, 30, 0, 0, time.UTC))},
	} {
		assert.Equal(t, text, toJSON(t, want))
		got := dates{casa.NewDate(2020, 1, 1), casa.On(2020, 1, 1)}
		require.NoError(t, json.Unmarshal([]byte(text), &got))
		assert.Equal(t, want, got)
	}
}

func TestUnsetDatesThatVersion01StoredStayUnset(t *testing.T) {
	var got dates
	require.NoError(t, json.Unmarshal([]byte(`{"Day":"0001-01-01","When":"0001-01-01"}`), &got))
	assert.True(t, got.Day.IsZero())
	assert.True(t, got.When.IsZero())
}

func TestImpossibleDatesDoNotMarshal(t *testing.T) {
	for _, tc := range []struct {
		year, month, day int
		want             string
	}{
		{2026, 2, 30, "real calendar date"},
		{2026, 0, 1, "real calendar date"},
		{202, 5, 10, "year from 1500 to 2200"},
		{1499, 12, 31, "year from 1500 to 2200"},
		{2201, 1, 1, "year from 1500 to 2200"},
		{20260, 5, 10, "year from 1500 to 2200"},
	} {
		day := casa.NewDate(tc.year, time.Month(tc.month), tc.day)
		require.ErrorContains(t, errOf(json.Marshal(day)), tc.want)
		require.ErrorContains(t, errOf(day.AppendText(nil)), tc.want)
		require.ErrorContains(t, errOf(json.Marshal(casa.On(tc.year, time.Month(tc.month), tc.day))), tc.want)
	}
}

func TestMalformedDatesDoNotDecode(t *testing.T) {
	for text, want := range map[string]string{
		`{"Day":"2026-02-30"}`:           "day out of range",
		`{"Day":"2026-10-01T09:30:00Z"}`: "extra text",
		`{"Day":20261001}`:               "cannot unmarshal number",
		`{"When":"2026-10-01T09:30:00"}`: "offset",
	} {
		require.ErrorContains(t, json.Unmarshal([]byte(text), new(dates)), want)
	}
}

func TestWhenKeepsADateApartFromAnInstant(t *testing.T) {
	var w casa.When
	require.NoError(t, json.Unmarshal([]byte(`"2026-10-01"`), &w))
	assert.True(t, w.IsDate())

	require.NoError(t, json.Unmarshal([]byte(`"2026-10-01T09:30:00-07:00"`), &w))
	assert.False(t, w.IsDate())
	assert.True(t, w.Time().Equal(time.Date(2026, 10, 1, 16, 30, 0, 0, time.UTC)))
}

func TestDatesWorkWithGoCmp(t *testing.T) {
	midnight := time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)
	pacific := time.FixedZone("PDT", -7*60*60)
	want := dates{casa.NewDate(2026, 10, 1), casa.At(midnight)}

	evening := casa.Date{Time: time.Date(2026, 10, 1, 23, 0, 0, 0, pacific)}
	assert.Empty(t, cmp.Diff(want, dates{evening, casa.At(midnight.In(pacific))}))
	assert.Empty(t, cmp.Diff(dates{}, dates{When: casa.At(time.Time{})}))

	assert.Contains(t, cmp.Diff(want, dates{casa.Date{Time: midnight.In(pacific)}, want.When}), "2026-09-30")
	assert.NotEmpty(t, cmp.Diff(want, dates{want.Day, casa.On(2026, 10, 1)}), "a date is not an instant")
	assert.Contains(t, cmp.Diff(casa.CreateTaskArgs{}, casa.CreateTaskArgs{DueAt: casa.On(2026, 10, 2)}), "2026-10-02")
	assert.True(t, want.Day.Equal(midnight))
}
