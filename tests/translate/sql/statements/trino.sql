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
