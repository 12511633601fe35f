package main

import (
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func TestStandIn(t *testing.T) {
	t.Setenv("NOSSO_URL", "")
	t.Setenv("NOSSO_TOKEN", "")
	var out strings.Builder
	require.NoError(t, run(t.Context(), nil, &out))
	for _, want := range []string{"stand-in", "Natação", "To decide: Quem", "feijão", "Anotado"} {
		assert.Contains(t, out.String(), want)
	}
}

func TestRealHouseIsToldOnlyWhatTheUserSays(t *testing.T) {
	srv := nossotest.NewServer()
	defer srv.Close()
	t.Setenv("NOSSO_URL", srv.URL)
	t.Setenv("NOSSO_TOKEN", srv.Token)
	require.NoError(t, run(t.Context(), nil, t.Output()))
	require.ErrorIs(t, run(t.Context(), []string{"--help"}, t.Output()), flag.ErrHelp)
	require.ErrorIs(t, run(t.Context(), []string{"bom", "-h"}, t.Output()), flag.ErrHelp)
	require.ErrorContains(t, run(t.Context(), []string{"--version"}, t.Output()), "not defined")
	require.NoError(t, run(t.Context(), []string{"bom", "dia"}, t.Output()))
	require.Len(t, srv.Messages(), 1)
	assert.Equal(t, "bom dia", srv.Messages()[0].Text)
}

func TestHalfOfTheSettingsIsAnError(t *testing.T) {
	t.Setenv("NOSSO_URL", "")
	t.Setenv("NOSSO_TOKEN", "a-token")
	assert.ErrorContains(t, run(t.Context(), nil, t.Output()), "set both NOSSO_URL and NOSSO_TOKEN")
}

func TestARejectedTokenIsExplained(t *testing.T) {
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, `{"error":"invalid_token","error_description":"This token expired on Monday."}`)
	}))
	defer srv.Close()
	t.Setenv("NOSSO_URL", srv.URL)
	t.Setenv("NOSSO_TOKEN", "an-old-token")
	assert.ErrorContains(t, run(t.Context(), nil, t.Output()), "This token expired on Monday.")
}
