package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// guide holds the facts of Casa's guide.
type guide struct {
	version, baseURL string
	scopes           []string
	endpoints        []string    // as endpointFacts returns them
	limits           [][2]string // each one's name and value, as written
	tools            []guideTool
}

var (
	versionLine  = regexp.MustCompile(`(?m)^Version (\d+(?:\.\d+)*)`)
	baseURLRow   = regexp.MustCompile("(?m)^\\| *Base URL *\\| *`(https://[\\w.:/-]+)`")
	scopeRow     = regexp.MustCompile("(?m)^\\| *`(" + scopePattern + ")` *\\|")
	endpointRow  = regexp.MustCompile("(?m)^\\| *`([A-Z]+ /[^`]*)` *\\| *(?:`([^`]*)`)?[^|]*\\|(?:.*Body `\\{([^}]*)\\}`)?")
	limitsTable  = regexp.MustCompile(`(?m)^\| *Limit *\| *Value *\| *\n.*\n((?:\|.*\n)*)`)
	limitRow     = regexp.MustCompile(`(?m)^\| *(.*?) *\| *(.*?) *\|`)
	sourceLength = regexp.MustCompile("`source` \\(up to ([^)]*)\\)")
	toolHeading  = regexp.MustCompile("(?m)^#### +`([^`]*)` *$")
)

var errNotTheGuide = errors.New("it lists no tools, so it is not Casa's guide in Markdown")

const scopePattern = `[a-z]+:[a-z]+`

func parseGuide(text string) (*guide, error) {
	g := &guide{version: firstGroup(versionLine, text), baseURL: firstGroup(baseURLRow, text)}
	for _, row := range scopeRow.FindAllStringSubmatch(text, -1) {
		g.scopes = append(g.scopes, row[1])
	}
	for _, row := range endpointRow.FindAllStringSubmatch(text, -1) {
		bodyFields := strings.Fields(strings.ReplaceAll(row[3], ",", " "))
		g.endpoints = append(g.endpoints, endpointFacts(row[1], row[2], bodyFields)...)
	}
	for _, row := range limitRow.FindAllStringSubmatch(firstGroup(limitsTable, text), -1) {
		g.limits = append(g.limits, [2]string{row[1], row[2]})
	}
	if length := firstGroup(sourceLength, text); length != "" {
		g.limits = append(g.limits, [2]string{sourceLimit, length})
	}

	entries := toolHeading.Split(text, -1)[1:]
	for i, heading := range toolHeading.FindAllStringSubmatch(text, -1) {
		tool, err := parseTool(heading[1], entries[i])
		if err == nil && g.tool(tool.Name) != nil {
			err = errors.New("it is listed twice")
		}
		if err != nil {
			return nil, fmt.Errorf("the tool %q: %w", heading[1], err)
		}
		g.tools = append(g.tools, tool)
	}
	if g.tools == nil {
		return nil, errNotTheGuide
	}
	return g, nil
}

// endpointFacts describes an endpoint as facts that can be compared one by one. An optional field ends in "?".
func endpointFacts(methodAndPath, scope string, fields []string) []string {
	facts := []string{methodAndPath}
	if scope != "" {
		facts = append(facts, methodAndPath+" with the scope "+scope)
	}
	for _, field := range fields {
		facts = append(facts, methodAndPath+" with the field "+field)
	}
	return facts
}

func (g *guide) tool(name string) *guideTool {
	for i := range g.tools {
		if g.tools[i].Name == name {
			return &g.tools[i]
		}
	}
	return nil
}

func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
