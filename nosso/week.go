package nosso

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Some machines have no time zone database.

	"github.com/casa-sdk/casa-go/internal/transport"
)

// WeekArgs holds the arguments of [Client.Week].
type WeekArgs struct {
	Week string `json:"week,omitzero"` // an ISO week such as 2026-W43; empty for this week in São Paulo
}

// WeekResult is the result of [Client.Week].
type WeekResult struct {
	Result
	Household json.RawMessage
	Week      Field[Week]
	Items     Field[[]json.RawMessage] // what happens in the week
	Bands     Field[[]json.RawMessage] // what lasts several days, such as a trip
}

// Week describes the week that a [WeekResult] covers.
type Week struct {
	ID        string          `json:"id"`
	IsCurrent bool            `json:"isCurrent"`
	Days      json.RawMessage `json:"days,omitzero"`
	Previous  json.RawMessage `json:"previous,omitzero"`
	Next      json.RawMessage `json:"next,omitzero"`
}

// UnmarshalJSON decodes a week, and fails if it has no id or no isCurrent.
func (w *Week) UnmarshalJSON(data []byte) error {
	type plain Week
	fields := struct {
		*plain
		IsCurrent *bool `json:"isCurrent"`
	}{plain: (*plain)(w)}
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}
	if w.ID == "" || fields.IsCurrent == nil {
		return errors.New("a week needs id and isCurrent")
	}
	w.IsCurrent = *fields.IsCurrent
	return nil
}

// Week returns the household's plans for a week, with its trips and its forecast.
// For a week that does not exist, nothing is sent and the error matches [ErrInvalid].
func (c *Client) Week(ctx context.Context, args WeekArgs) (*WeekResult, error) {
	week, argsErr := normalizeWeek(args.Week)
	res, err := c.newCall(weekTool).run(ctx, WeekArgs{Week: week}, argsErr)
	if err != nil {
		return nil, err
	}
	fields := res.fields()
	return &WeekResult{
		Result:    res,
		Household: fields["household"],
		Week:      Field[Week]{Raw: fields["week"]},
		Items:     Field[[]json.RawMessage]{Raw: fields["items"]},
		Bands:     Field[[]json.RawMessage]{Raw: fields["bands"]},
	}, nil
}

// saoPaulo returns the time zone in which the service counts days and weeks.
var saoPaulo = sync.OnceValue(func() *time.Location {
	zone, err := time.LoadLocation("America/Sao_Paulo")
	if err != nil {
		panic(err) // This cannot happen, because time/tzdata is linked in.
	}
	return zone
})

// WeekOf returns the ISO week that t falls in, in São Paulo, such as 2026-W43.
// It needs no time zone database on the machine.
func WeekOf(t time.Time) string {
	year, week := t.In(saoPaulo()).ISOWeek()
	return fmt.Sprintf("%04d-W%02d", year, week)
}

var isoWeek = regexp.MustCompile(`^(\d{4})-W(\d\d)$`)

// normalizeWeek returns an ISO week in upper case and without surrounding spaces.
// It also returns an error if there is no such week. An empty week is valid.
func normalizeWeek(week string) (string, error) {
	if week == "" {
		return "", nil
	}
	week = strings.ToUpper(strings.TrimSpace(week))
	parts := isoWeek.FindStringSubmatch(week)
	if parts == nil {
		return week, transport.Invalid("week must be an ISO week, such as 2026-W43")
	}
	year, _ := strconv.Atoi(parts[1])
	number, _ := strconv.Atoi(parts[2])
	// December 28 is always in its year's last week.
	_, lastWeek := time.Date(year, time.December, 28, 0, 0, 0, 0, time.UTC).ISOWeek()
	if number < 1 || number > lastWeek {
		return week, transport.Invalid("week %s does not exist: %d has weeks 01 to %d", week, year, lastWeek)
	}
	return week, nil
}
