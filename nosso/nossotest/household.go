package nossotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/nosso"
)

// These are the IDs in the server's invented household.
const (
	PersonID     = "person-child"
	OccurrenceID = "occurrence-swimming" // on Tuesday of the current week
	PlaceID      = "place-market"
)

// object is a result, or a part of one.
type object = map[string]any

// Messages returns the messages that tell has recorded, oldest first. A resent message appears once.
func (s *Server) Messages() []nosso.TellArgs {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.messages)
}

func (s *Server) addTools() {
	addTool(s, "week", "The household's plans for one ISO week.", week)
	addTool(s, "questions", "What the token's owner has to decide.", questions)
	addTool(s, "list", "The shopping list.", list)
	addTool(s, "tell", "Tells the house something.", s.tell)
}

// addTool adds a tool to the server. An error from handle is sent as a refusal.
func addTool[Args any](s *Server, name, description string, handle func(Args) (object, error)) {
	s.tools = append(s.tools, name)
	mcp.AddTool(s.mcp, &mcp.Tool{Name: name, Description: description},
		func(_ context.Context, _ *mcp.CallToolRequest, args Args) (*mcp.CallToolResult, object, error) {
			result, err := handle(args)
			return nil, result, err
		})
}

// monday returns noon UTC on the first day of an ISO week, which is the same day in São Paulo.
func monday(id string) (time.Time, error) {
	var year, number int
	_, _ = fmt.Sscanf(id, "%d-W%d", &year, &number)
	// January 4 is always in week 1.
	january4 := time.Date(year, time.January, 4, 12, 0, 0, 0, time.UTC)
	daysSinceMonday := (int(january4.Weekday()) + 6) % 7
	day := january4.AddDate(0, 0, 7*(number-1)-daysSinceMonday)
	if nosso.WeekOf(day) != id {
		return day, errors.New("there is no such week: give one like 2026-W43")
	}
	return day, nil
}

func dayOf(monday time.Time, offset int) string {
	return monday.AddDate(0, 0, offset).Format(time.DateOnly)
}

func week(args nosso.WeekArgs) (object, error) {
	current := nosso.WeekOf(time.Now())
	id := cmp.Or(args.Week, current)
	first, err := monday(id)
	if err != nil {
		return nil, err
	}
	var days []object
	for offset := range 7 {
		days = append(days, object{"date": dayOf(first, offset), "forecast": "sol"})
	}
	items, bands := []object{}, []object{}
	if id == current {
		items = append(items, object{
			"occurrenceId": OccurrenceID, "title": "Natação", "date": dayOf(first, 1), "personId": PersonID,
		})
		bands = append(bands, object{"title": "Viagem à serra", "from": dayOf(first, 5), "to": dayOf(first, 6)})
	}
	return object{
		"household": object{"name": "Casa de teste"}, "items": items, "bands": bands,
		"week": object{
			"id": id, "days": days, "isCurrent": id == current,
			"previous": nosso.WeekOf(first.AddDate(0, 0, -7)), "next": nosso.WeekOf(first.AddDate(0, 0, 7)),
		},
	}, nil
}

func questions(args nosso.QuestionsArgs) (object, error) {
	current := nosso.WeekOf(time.Now())
	id := cmp.Or(args.Week, current)
	first, err := monday(id)
	all := []object{}
	if id == current {
		all = append(all, object{
			"title": "Quem leva à natação?", "options": []string{"Eu", "Outra pessoa"}, "date": dayOf(first, 1),
		})
	}
	return object{"questions": all}, err
}

func list(args nosso.ListArgs) (object, error) {
	open := []object{{"id": PlaceID, "name": "Mercado", "items": []string{"feijão", "banana"}}}
	switch args.Place {
	case "":
	case PlaceID:
		open = []object{
			{"name": "Mercearia", "items": []string{"feijão"}},
			{"name": "Hortifrúti", "items": []string{"banana"}},
		}
	default:
		return nil, errors.New("there is no such place: call list without one to see the ids")
	}
	return object{"open": open, "bought": []string{"café"}}, nil
}

func (s *Server) tell(args nosso.TellArgs) (object, error) {
	if uuid.Validate(args.ClientMessageID) != nil || args.At.IsZero() || args.Text == "" {
		return nil, errors.New("give a UUID in clientMessageId, an instant in at, and a text")
	}
	knownContexts := []nosso.TellContext{{}, {PersonID: PersonID}, {OccurrenceID: OccurrenceID}}
	if !slices.Contains(knownContexts, args.Context) {
		return nil, errors.New("there is no such person or occurrence: take one id from week")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.IndexFunc(s.messages, func(earlier nosso.TellArgs) bool {
		return earlier.ClientMessageID == args.ClientMessageID
	})
	if index < 0 {
		index = len(s.messages)
		s.messages = append(s.messages, args)
	}
	return object{
		"message": object{"text": s.messages[index].Text},
		"turnId":  fmt.Sprint("turn-", index+1),
		"reply":   object{"text": "Anotado."},
	}, nil
}
