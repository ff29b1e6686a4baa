"""The record, which settles every race. The only place with SQL, written for SQLite and Postgres alike."""
