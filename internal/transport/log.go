package transport

import (
	"context"
	"log/slog"
)

// logTo returns the observer behind WithLogger.
func logTo(logger *slog.Logger) Observer {
	log := func(ctx context.Context, level slog.Level, msg string, e CallEvent, more ...slog.Attr) {
		logger.LogAttrs(ctx, level, msg, append([]slog.Attr{
			slog.String("tool", e.Tool), slog.String("correlation_id", e.CorrelationID),
			slog.Int("status", e.StatusCode), slog.Int("attempts", e.Attempts),
		}, more...)...)
	}
	return Observer{
		RateLimited: func(ctx context.Context, e CallEvent) {
			log(ctx, slog.LevelWarn, "rate limited", e, slog.Duration("wait", e.RetryAfter))
		},
		End: func(ctx context.Context, e CallEvent) {
			level := slog.LevelInfo
			attrs := []slog.Attr{slog.String("outcome", string(e.Outcome)), slog.Duration("duration", e.Duration), slog.Duration("waited", e.Waited)}
			if e.ErrorKind != "" {
				level, attrs = slog.LevelWarn, append(attrs, slog.String("error_kind", e.ErrorKind))
			}
			if e.Replayed {
				attrs = append(attrs, slog.Bool("replayed", true))
			}
			log(ctx, level, "call ended", e, attrs...)
		},
	}
}
