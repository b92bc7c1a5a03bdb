-- UNNEST of two arrays, with ordinality
-- a > x
-- x.id: a.id; x.sku: a.skus; x.qty: a.counts
CREATE TABLE shop.s.x WITH (format = 'PARQUET', partitioning = ARRAY['id']) AS
SELECT id, sku, t.qty FROM shop.s.a CROSS JOIN UNNEST(skus, counts) WITH ORDINALITY AS t (sku, qty, n)

-- UNNEST of a map, and fields of a row
-- a > x
-- x.k: a.props; x.city: a.address.city; x.big: a.amounts; x.first: a.tags
INSERT INTO s.x (k, city, big, first) SELECT k, a.address.city, filter(amounts, v -> v > 100), element_at(tags, 1)
FROM s.a LEFT JOIN UNNEST(props) AS p (k, v) ON TRUE

-- WITH inside INSERT, and grouping sets
-- a > x(region, total)
-- x.region: a.area; x.total: a.amount a.paid
INSERT INTO "shop"."s"."x" WITH t AS (SELECT area, IF(paid, TRY_CAST(amount AS decimal(10, 2))) v FROM "shop"."s"."a")
SELECT area, sum(v) FROM t GROUP BY GROUPING SETS ((area), ())

-- MERGE
-- a > x
-- x.id: a.k; x.v: a.v a.ts
MERGE INTO s.x t USING (SELECT k, max_by(v, ts) v FROM s.a GROUP BY 1) s ON (t.id = s.k)
WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT (id, v) VALUES (s.k, s.v)

-- A view with options, time travel and masked strings
-- a > x
-- x.day: a.ts; x.city: a.doc; x.later: a.ts
CREATE OR REPLACE VIEW s.x COMMENT 'daily' SECURITY INVOKER AS SELECT date_trunc('day', ts AT TIME ZONE 'UTC') AS day,
json_extract_scalar(doc, '$.city') city, date_add('day', 1, ts) + INTERVAL '1' HOUR later
FROM s.a FOR VERSION AS OF 8 WHERE ts > TIMESTAMP '2026-01-01 00:00:00'

-- A table with no data has no column links
-- a > x
--
CREATE TABLE s.x AS SELECT id FROM s.a WITH NO DATA

-- INTERSECT, and a scalar subquery
-- a b c > x
-- x.id: a.id b.k; x.top: c.v
CREATE TABLE s.x (id, top) AS SELECT id, (SELECT max(v) FROM s.c) FROM (SELECT id FROM s.a INTERSECT SELECT k FROM s.b)

-- UNNEST of rows
-- a > x
-- x.sku: a.items; x.id: a.id
CREATE TABLE s.x AS SELECT id, i.sku FROM s.a CROSS JOIN UNNEST(items) AS i (sku, qty)

-- A row is cast
-- a > x
-- x.r: a.p a.q; x.m: a.k a.v; x.l: a.name; x.t: a.amounts
CREATE TABLE s.x AS SELECT CAST(ROW(p, q) AS ROW(a int, b int)) r, map_agg(k, v) m, listagg(name, ',') WITHIN GROUP (ORDER BY name) l,
reduce(amounts, 0, (s, v) -> s + v, s -> s) t FROM s.a GROUP BY 1

-- UNNEST of written arrays
-- a > x
-- x.v: a.p a.q
CREATE TABLE s.x AS SELECT t.k, t.v FROM s.a CROSS JOIN UNNEST(ARRAY['p', 'q'], ARRAY[p, q]) t (k, v)

-- A materialized view
-- a > x
-- x.id: a.id; x.j: a.doc
CREATE OR REPLACE MATERIALIZED VIEW s.x GRACE PERIOD INTERVAL '1' HOUR WITH (format = 'ORC') AS SELECT id, json_query(doc, 'lax $.a' WITH ARRAY WRAPPER) j FROM s.a

-- LATERAL, and a query in brackets
-- a > x
-- x.net: a.gross a.tax
INSERT INTO s.x (net) (SELECT n.net FROM s.a CROSS JOIN LATERAL (SELECT gross - tax AS net) n OFFSET 1 FETCH FIRST 5 ROWS ONLY)

-- UPDATE with a subquery
-- a > x
-- x.v: a.w
UPDATE s.x SET v = (SELECT max(w) FROM s.a WHERE a.id = x.id)

-- A hidden column is none of the table's
-- a > x
-- x.id: a.id
CREATE TABLE s.x AS SELECT id, "$path" AS file FROM s.a

-- A cast names the fields of a row
-- a > x
-- x.lat: a.la
CREATE TABLE s.x AS SELECT place.lat FROM (SELECT CAST(ROW(la, lo) AS ROW(lat double, lon double)) AS place FROM s.a)

-- MATCH_RECOGNIZE of a subquery, with an alias
-- a > x
-- x.symbol: a.symbol; x.bottom: a.price
CREATE TABLE s.x AS SELECT m.symbol, m.bottom FROM (SELECT symbol, ts, price, 1 AS bottom FROM s.a) MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY ts
MEASURES LAST(down.price) AS bottom PATTERN (down+) DEFINE down AS price < PREV(price)) AS m WHERE m.bottom > 0

-- MATCH_RECOGNIZE after a join links no column
-- a b > x
--
CREATE TABLE s.x AS SELECT symbol, bottom FROM s.a CROSS JOIN s.b MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY ts
MEASURES LAST(down.price) AS bottom PATTERN (down+) DEFINE down AS price < PREV(price))

-- MATCH_RECOGNIZE in brackets links no column
-- a > x
--
CREATE TABLE s.x AS SELECT symbol, bottom FROM (s.a MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY ts
MEASURES LAST(down.price) AS bottom PATTERN (down+) DEFINE down AS price < PREV(price)))

-- MATCH_RECOGNIZE
-- a > x
-- x.symbol: a.symbol; x.bottom: a.price
CREATE TABLE s.x AS SELECT * FROM s.a MATCH_RECOGNIZE (PARTITION BY symbol ORDER BY ts MEASURES LAST(down.price) AS bottom
ONE ROW PER MATCH PATTERN (down+) DEFINE down AS price < PREV(price))
