package peers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-resty/resty/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/peers/stock"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const key = "peers_0123456789abcdef"

var expense = casa.CreateExpenseArgs{Amount: 240.5, Category: casa.ExpenseCategoryRepairs, Description: "Boiler service", Payee: "Harbor Heating"}

// job is one expense with these files, read from disk on every call.
type job struct {
	url   string
	http  *http.Client // nil for each client's default
	paths []string
}

// peer makes a function that does the job once.
type peer struct {
	name string
	make func(testing.TB, job) func() error
}

var clients = []peer{
	{"casa", func(tb testing.TB, j job) func() error { return viaCasa(tb, j, casa.WithoutRateLimit()) }},
	{"floor", viaFloor}, {"nethttp", viaNetHTTP}, {"stock", viaStock}, {"resty", viaResty}, {"openai", viaOpenAI},
}

func viaCasa(tb testing.TB, j job, opts ...casa.Option) func() error {
	client, err := casa.NewClient(key, append(opts, casa.WithBaseURL(j.url), casa.WithHTTPClient(j.http))...)
	require.NoError(tb, err)
	return func() error {
		files := make([]casa.Attachment, len(j.paths))
		for i, path := range j.paths {
			var err error
			if files[i], err = casa.FileAttachment(path); err != nil {
				return err
			}
		}
		res, err := client.CreateExpense(tb.Context(), expense, casa.WithAttachments(files...), casa.WithCorrelationID("run-42"))
		if err != nil {
			return err
		}
		return res.Err()
	}
}

// buffered is how every other client does the job: read the files, send the call, check ok.
func (j job) buffered(send func(call gen.ToolCall, answer *gen.ToolAnswer) error) func() error {
	return func() error {
		call := gen.ToolCall{Tool: "create_expense", Args: expense, CorrelationID: "run-42"}
		for _, path := range j.paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			call.Attachments = append(call.Attachments, gen.Attachment{Filename: filepath.Base(path), MIMEType: "application/pdf", Data: data})
		}
		var answer gen.ToolAnswer
		if err := send(call, &answer); err != nil {
			return err
		}
		if answer.OK == nil || !*answer.OK {
			return errors.New("not ok")
		}
		return nil
	}
}

func (j job) client() *http.Client {
	if j.http == nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = 64
		return &http.Client{Transport: transport}
	}
	return j.http
}

func post(ctx context.Context, hc *http.Client, url string, body []byte, answer *gen.ToolAnswer) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := hc.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, answer)
}

// viaFloor sends bytes that are already encoded and in memory.
func viaFloor(tb testing.TB, j job) func() error {
	var body []byte
	require.NoError(tb, j.buffered(func(call gen.ToolCall, answer *gen.ToolAnswer) (err error) {
		answer.OK = new(true)
		body, err = json.Marshal(call)
		return err
	})())
	hc := j.client()
	return func() error { return post(tb.Context(), hc, j.url+spec.ToolsPath, body, &gen.ToolAnswer{}) }
}

func viaNetHTTP(tb testing.TB, j job) func() error {
	hc := j.client()
	return j.buffered(func(call gen.ToolCall, answer *gen.ToolAnswer) error {
		body, err := json.Marshal(call)
		if err != nil {
			return err
		}
		return post(tb.Context(), hc, j.url+spec.ToolsPath, body, answer)
	})
}

func viaStock(tb testing.TB, j job) func() error {
	client, err := stock.NewClientWithResponses(j.url, stock.WithHTTPClient(j.client()),
		stock.WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
			r.Header.Set("Authorization", "Bearer "+key)
			return nil
		}))
	require.NoError(tb, err)
	return j.buffered(func(call gen.ToolCall, answer *gen.ToolAnswer) error {
		resp, err := client.CallToolWithResponse(tb.Context(), call)
		if err == nil && resp.JSON200 != nil {
			*answer = *resp.JSON200
		}
		return err
	})
}

func viaResty(tb testing.TB, j job) func() error {
	client := resty.NewWithClient(j.client()).SetBaseURL(j.url).SetAuthToken(key).SetDisableWarn(true)
	return j.buffered(func(call gen.ToolCall, answer *gen.ToolAnswer) error {
		_, err := client.R().SetContext(tb.Context()).SetBody(call).SetResult(answer).Post(spec.ToolsPath)
		return err
	})
}

// viaOpenAI uses openai-go as a general JSON client, aimed at the test's own server.
func viaOpenAI(tb testing.TB, j job) func() error {
	client := openai.NewClient(option.WithBaseURL(j.url), option.WithAPIKey(key), option.WithHTTPClient(j.client()))
	return j.buffered(func(call gen.ToolCall, answer *gen.ToolAnswer) error {
		return client.Post(tb.Context(), spec.ToolsPath, call, answer)
	})
}
