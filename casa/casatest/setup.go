package casatest

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// AddZone adds an irrigation zone to the home's first controller, and returns the zone's id. If the home has no
// controller, it adds one.
//
// In every method that takes the name of a home, an empty name means the account's only home. The method panics if
// no home has the name, or if the name is empty and there are several homes.
func (s *Server) AddZone(home, name string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.mustHome(home)
	if s.of("controller", h) == nil {
		s.add("controller", h, spec.Args{"name": "Sprinkler controller"})
	}
	return s.addZone(s.of("controller", h)[0], Zone{Name: name})
}

// Zone is an irrigation zone, for [Server.AddController].
type Zone struct {
	Name     string
	Areas    []string // what it waters
	Disabled bool     // a call to run it is refused
}

// AddController adds an irrigation controller with those zones, and returns the
// zones' ids. Stopping one zone stops every zone of its controller.
func (s *Server) AddController(home, name string, zones ...Zone) (zoneIDs []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	controller := s.add("controller", s.mustHome(home), spec.Args{"name": name})
	for _, zone := range zones {
		zoneIDs = append(zoneIDs, s.addZone(controller, zone))
	}
	return zoneIDs
}

func (s *Server) addZone(controller *record, zone Zone) string {
	fields := spec.Args{
		"name": zone.Name, "controller_id": controller.ID, "number": float64(len(s.zonesOf(controller)) + 1),
		"enabled": !zone.Disabled,
	}
	if len(zone.Areas) > 0 {
		fields["areas"] = strings.Join(zone.Areas, ", ")
	}
	return s.add("zone", controller.home, fields).ID
}

// Run is a past watering of a zone that the controller's own schedule started, for [Server.AddRun].
type Run struct {
	Day        time.Time // zero for today
	Minutes    int
	SkippedFor string // rain, freeze, wind or saturation; empty if it was completed
}

// AddRun adds a run that is over to the history of the zone with that id.
func (s *Server) AddRun(zoneID string, run Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if run.Day.IsZero() {
		run.Day = today()
	}
	fields := spec.Args{"zone_id": zoneID, "day": run.Day.Format(time.DateOnly), "minutes": float64(run.Minutes)}
	if run.SkippedFor != "" {
		fields["skipped_for"] = run.SkippedFor
	}
	s.add("run", s.mustFind("zone", zoneID).home, fields)
}

// SetPlanNames sets the other names that people call the maintenance plan with that id.
func (s *Server) SetPlanNames(planID string, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mustFind("maintenance", planID).Fields["other_names"] = strings.Join(names, ", ")
}

// AddMindPage adds a page to the Mind, linked with the pages of those ids, and returns its id.
func (s *Server) AddMindPage(title, text string, links ...string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := s.add("memory", nil, spec.Args{"title": title, "text": text})
	for _, id := range links {
		other := s.mustFind("memory", id)
		page.links, other.links = append(page.links, other), append(other.links, page)
	}
	return page.ID
}

// SetDocumentAnswer makes read_document give that answer for files of that name.
// An empty question matches every question.
func (s *Server) SetDocumentAnswer(filename, question, answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answers[[2]string{filename, strings.ToLower(question)}] = answer
}

// SetAnswer makes a read tool, or read_mind_index, return that text from now on, whatever is stored. The server
// still checks the call's key, permissions and arguments. An empty text restores the sandbox's own response. It
// panics on a tool that is not a read.
func (s *Server) SetAnswer(tool, text string) {
	found := spec.Lookup(tool)
	isRead := tool == spec.Mind.Name || (found != nil && !found.Writes)
	if !isRead {
		panic("casatest: there is no read tool " + tool)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if text == "" {
		delete(s.scripted, tool)
		return
	}
	s.scripted[tool] = text
}

// DeleteRecord removes a record, as a person would in the app. Calls that name
// its id are refused from then on. A controller takes its zones with it. Other
// records that refer to it stay as they are, since the guide does not say what
// becomes of them. It panics if no record has that id.
func (s *Server) DeleteRecord(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.byID[id]
	if r == nil {
		panic("casatest: " + noRecord("record", id).Error())
	}
	for _, zone := range s.zonesOf(r) {
		s.remove(zone)
	}
	s.remove(r)
}

// RenameHome gives a home a new name, as a person would in the app. Its records and their ids stay, and calls that
// use the old name are refused from then on. It panics if the new name is blank or belongs to another home.
func (s *Server) RenameHome(oldName, newName string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	renamed := s.mustHome(oldName)
	taken := slices.ContainsFunc(s.homes, func(other *home) bool { return other != renamed && other.name == newName })
	if taken || strings.TrimSpace(newName) == "" {
		panic("casatest: a home cannot be renamed to " + strconv.Quote(newName))
	}
	renamed.name = newName
	for _, stored := range s.byID {
		if stored.home == renamed {
			stored.Home = newName
		}
	}
}

type permission struct {
	home               *home
	module, capability string
}

// Deny removes a permission from the account in one home, so that calls which need it are refused. For example,
// Deny("", "tools.mortgage", "view") hides the mortgage. The file docs/tools.md gives the module and capability
// that each tool needs. Deny panics if no tool needs that pair.
func (s *Server) Deny(home, module, capability string) {
	needsPermission := func(t *spec.Tool) bool { return t.Module == module && t.Capability == capability }
	if !slices.ContainsFunc(spec.Tools, needsPermission) {
		panic("casatest: no tool needs " + capability + " on " + module)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.denied[permission{s.mustHome(home), module, capability}] = true
}

// RevokeKey turns a key off, so that its calls get a 401.
func (s *Server) RevokeKey(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.keys, key)
}

// SetAssistant turns Casa's built-in assistant on or off for the account. The API works only while the assistant is
// on. While it is off, every call gets a 403.
func (s *Server) SetAssistant(on bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.assistantOff = !on
}

func (s *Server) mustHome(name string) *home {
	h, err := s.homeNamed(name)
	if err != nil {
		panic("casatest: " + err.Error())
	}
	return h
}

func (s *Server) mustFind(kind, id string) *record {
	r := s.find(kind, id)
	if r == nil {
		panic("casatest: " + noRecord(kind, id).Error())
	}
	return r
}
