/* The tables of a results file. docs/experiments.md describes them; a change there is a new version here. */
#pragma once

enum { SCHEMA_VERSION = 1, APPLICATION_ID = 0x68626578 /* "hbex" */ };

#define SCHEMA \
    "CREATE TABLE invocations (id INTEGER PRIMARY KEY, started TEXT NOT NULL, file TEXT NOT NULL,\n" \
    "  file_text TEXT NOT NULL, seed INTEGER NOT NULL);\n" \
    "CREATE TABLE machine (invocation_id INTEGER NOT NULL REFERENCES invocations, key TEXT NOT NULL, " \
    "value,\n" \
    "  PRIMARY KEY (invocation_id, key));\n" \
    "CREATE TABLE calibration (invocation_id INTEGER NOT NULL REFERENCES invocations, key TEXT NOT NULL,\n" \
    "  value, PRIMARY KEY (invocation_id, key));\n" \
    "CREATE TABLE cases (id INTEGER PRIMARY KEY, position INTEGER, label TEXT NOT NULL,\n" \
    "  command TEXT NOT NULL, series TEXT, ranks INTEGER, threads INTEGER, repetitions INTEGER,\n" \
    "  command_line TEXT, mixed TEXT, profile TEXT);\n" \
    "CREATE INDEX cases_by_label ON cases (label COLLATE NOCASE);\n" \
    "CREATE TABLE parameters (case_id INTEGER NOT NULL REFERENCES cases, name TEXT NOT NULL,\n" \
    "  value TEXT NOT NULL, PRIMARY KEY (case_id, name));\n" \
    "CREATE TABLE conditions (case_id INTEGER NOT NULL REFERENCES cases, key TEXT NOT NULL,\n" \
    "  value TEXT NOT NULL, PRIMARY KEY (case_id, key));\n" \
    "CREATE TABLE files (case_id INTEGER NOT NULL REFERENCES cases, path TEXT NOT NULL,\n" \
    "  digest TEXT NOT NULL, PRIMARY KEY (case_id, path));\n" \
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, case_id INTEGER NOT NULL REFERENCES cases,\n" \
    "  invocation_id INTEGER NOT NULL REFERENCES invocations, repetition INTEGER, started TEXT NOT NULL,\n" \
    "  status TEXT NOT NULL, ending TEXT NOT NULL, time_limit_s REAL, wall_s REAL, cpu_s REAL,\n" \
    "  leftovers INTEGER NOT NULL, output TEXT NOT NULL);\n" \
    "CREATE INDEX runs_by_case ON runs (case_id);\n" \
    "CREATE TABLE summaries (run_id INTEGER NOT NULL REFERENCES runs, key TEXT NOT NULL, value,\n" \
    "  PRIMARY KEY (run_id, key));\n" \
    "CREATE TABLE functions (run_id INTEGER NOT NULL REFERENCES runs, function TEXT, module TEXT,\n" \
    "  samples INTEGER, self REAL, self_pct REAL, total REAL, total_pct REAL);\n" \
    "CREATE INDEX functions_by_run ON functions (run_id);\n" \
    "CREATE TABLE regions (run_id INTEGER NOT NULL REFERENCES runs, name TEXT, count INTEGER, time_s " \
    "REAL,\n" \
    "  median_s REAL, min_s REAL, max_s REAL);\n" \
    "CREATE INDEX regions_by_run ON regions (run_id);\n" \
    "CREATE VIEW measured AS SELECT * FROM runs WHERE status = 'ok' AND repetition IS NOT NULL;\n" \
    "CREATE VIEW current_cases AS SELECT *, CASE WHEN runs >= repetitions THEN 'done'\n" \
    "  ELSE coalesce((SELECT nullif(status, 'ok') FROM runs WHERE id = last_run_id), 'pending') END AS " \
    "status\n" \
    "  FROM (SELECT *, (SELECT count(*) FROM measured WHERE case_id = cases.id) AS runs,\n" \
    "    (SELECT max(id) FROM runs WHERE case_id = cases.id) AS last_run_id\n" \
    "    FROM cases WHERE position IS NOT NULL);\n"
