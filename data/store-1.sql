-- Version 1 of the store. docs/store.md describes each table.
CREATE TABLE runs (
  rank INTEGER PRIMARY KEY,  -- the run opened last has the highest
  id TEXT NOT NULL UNIQUE,
  fingerprint TEXT NOT NULL,
  salt TEXT NOT NULL,
  command TEXT NOT NULL,
  title TEXT NOT NULL,
  version TEXT NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  settings TEXT NOT NULL
);
CREATE INDEX runs_by_fingerprint ON runs (fingerprint);

CREATE TABLE blobs (
  hash TEXT PRIMARY KEY,
  media_type TEXT NOT NULL,
  bytes BLOB NOT NULL
);

CREATE TABLE pieces (
  id INTEGER PRIMARY KEY,
  hash INTEGER NOT NULL,
  json TEXT NOT NULL
);
CREATE INDEX pieces_by_hash ON pieces (hash);

CREATE TABLE calls (
  key TEXT PRIMARY KEY,
  run TEXT NOT NULL,
  question_id TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  model TEXT NOT NULL,
  cost_nanos INTEGER NOT NULL,
  created_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
  reply TEXT NOT NULL,
  request TEXT NOT NULL
);
CREATE INDEX calls_by_payer ON calls (run, question_id, epoch, cost_nanos);

CREATE TABLE holds (
  id INTEGER PRIMARY KEY,
  run TEXT NOT NULL,
  nanos INTEGER NOT NULL
);

CREATE TABLE failures (
  run TEXT NOT NULL,
  question_id TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  key TEXT NOT NULL,
  failure TEXT NOT NULL,
  PRIMARY KEY (run, question_id, epoch, key)
);

CREATE TABLE tool_results (
  key TEXT PRIMARY KEY,
  tool TEXT NOT NULL,
  arguments TEXT NOT NULL,
  result TEXT NOT NULL
);

CREATE TABLE episodes (
  run TEXT NOT NULL,
  question_id TEXT NOT NULL,
  epoch INTEGER NOT NULL,
  position INTEGER NOT NULL,
  source TEXT NOT NULL,
  discipline TEXT NOT NULL,
  outcome TEXT NOT NULL,
  answer TEXT NOT NULL,
  cost_nanos INTEGER NOT NULL,
  grading TEXT NOT NULL,
  episode TEXT NOT NULL,
  PRIMARY KEY (run, position, epoch)
);
-- All that lists, reports and the viewer's search read, so that they pass over the long transcripts.
CREATE INDEX episodes_in_brief ON episodes (
  run, position, epoch, question_id, source, discipline, outcome, answer, cost_nanos, grading,
  json_extract(episode, '$.question.text')
);

CREATE TABLE trees (
  run TEXT NOT NULL,
  position INTEGER NOT NULL,
  size INTEGER NOT NULL,
  tree BLOB NOT NULL,
  PRIMARY KEY (run, position)
);
