package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// schemaVersion is the version of the tables' layout. Every later release must be able to open tables of this
// version.
const schemaVersion = 1

// schema returns the statements that create the tables. textType is the database's column type for text that is
// compared byte for byte, and bytesType is its type for binary data. The version is written last, so tables that have
// a version are complete.
func schema(textType, bytesType string) []string {
	return []string{
		fmt.Sprintf(`CREATE TABLE IF NOT EXISTS casa_entries (
	account %[1]s NOT NULL,
	entry_key %[1]s NOT NULL,
	version %[1]s NOT NULL,
	entry_group %[1]s,
	expires_ms BIGINT,
	value %[2]s,
	PRIMARY KEY (account, entry_key)
)`, textType, bytesType),
		`CREATE INDEX IF NOT EXISTS casa_entries_by_group ON casa_entries (account, entry_group)
	WHERE entry_group IS NOT NULL`,
		`CREATE INDEX IF NOT EXISTS casa_entries_by_expiry ON casa_entries (expires_ms) WHERE expires_ms IS NOT NULL`,
		`CREATE TABLE IF NOT EXISTS casa_schema (version INTEGER PRIMARY KEY)`,
		fmt.Sprintf(`INSERT INTO casa_schema (version) VALUES (%d) ON CONFLICT DO NOTHING`, schemaVersion),
	}
}

// prepareTables changes nothing if the tables are there, so a role that may not create any can use them.
func prepareTables(ctx context.Context, database engine) error {
	var version int
	readVersion := queryValue(&version, `SELECT version FROM casa_schema ORDER BY version DESC LIMIT 1`)
	err := database.read(ctx, readVersion)
	needsTables := err != nil && (database.isMissingTable(err) || errors.Is(err, sql.ErrNoRows))
	if needsTables {
		for _, statement := range database.createTables() {
			err := database.write(ctx, func(ctx context.Context, db querier) error {
				_, err := db.ExecContext(ctx, statement)
				return err
			})
			if err != nil {
				return fmt.Errorf("creating the tables: %w", err)
			}
		}
		err = database.read(ctx, readVersion)
	}
	if err != nil {
		return fmt.Errorf("reading the tables' version: %w", err)
	}
	if version != schemaVersion {
		return fmt.Errorf("the tables have version %d, and this release reads version %d: use a newer release",
			version, schemaVersion)
	}
	return nil
}
