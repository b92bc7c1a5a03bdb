-- Star with EXCEPT and REPLACE
-- a(id, email, total, tax) > x
-- x.id: a.id; x.total: a.total a.tax; x.tax: a.tax
CREATE OR REPLACE TABLE `shop.s.x` PARTITION BY DATE(_PARTITIONTIME) CLUSTER BY id OPTIONS(description="daily") AS
SELECT * EXCEPT (email) REPLACE (total + tax AS total) FROM `shop.s.a`

-- Parameters of analytics events
-- events > x
-- x.page: events.event_params.value.string_value; x.country: events.geo.country; x.day: events.event_timestamp
CREATE TABLE s.x AS SELECT
  (SELECT value.string_value FROM UNNEST(event_params) WHERE key = "page_location") AS page,
  geo.country, DATE_TRUNC(DATE(TIMESTAMP_MICROS(event_timestamp)), WEEK(MONDAY)) day
FROM `shop`.s.events WHERE _TABLE_SUFFIX > '2026'

-- UNNEST with an alias and an offset
-- orders > x
-- x.id: orders.id; x.sku: orders.items.sku; x.n: orders.items; x.tag: orders.tags
INSERT s.x (id, sku, n, tag) SELECT id, item.sku, n, tag
FROM s.orders o LEFT JOIN UNNEST(o.items) AS item WITH OFFSET n, o.tags tag

-- A field of an unnested struct needs no qualifier
-- orders(id, items) > x
-- x.id: orders.id; x.sku: orders.items.sku
CREATE VIEW s.x AS SELECT id, sku FROM s.orders, UNNEST(items)

-- The latest row of each key
-- a(id, v, at) > x
-- x.id: a.id; x.v: a.v; x.at: a.at
CREATE TABLE s.x AS SELECT latest.* FROM (
  SELECT ARRAY_AGG(t ORDER BY t.`at` DESC LIMIT 1)[OFFSET(0)] AS latest FROM s.a t GROUP BY id)

-- A struct is built and taken apart
-- a > x
-- x.city: a.town; x.address: a.town a.zip
CREATE TABLE s.x AS WITH b AS (SELECT STRUCT(town AS city, zip) AS address FROM s.a) SELECT address.city, address FROM b

-- Variables are no columns, and control flow hides nothing
-- a log > x
-- x.id: a.id; x.since: log.at
DECLARE since TIMESTAMP DEFAULT (SELECT MAX(`at`) FROM s.log);
DECLARE batch INT64;
BEGIN
  CREATE TEMP FUNCTION clean(v STRING) AS (TRIM(v));
  CREATE TEMP TABLE fresh AS SELECT clean(id) AS id, since AS s, batch FROM s.a WHERE ts > since;
  IF (SELECT COUNT(*) FROM fresh) > 0 THEN
    INSERT INTO s.x (id, since, batch) SELECT * FROM _SESSION.fresh;
  END IF;
EXCEPTION WHEN ERROR THEN
  RAISE USING MESSAGE = @@error.message;
END;

-- INSERT ROW goes by position
-- a(k, v) > x(id, value)
-- x.id: a.k; x.value: a.v
MERGE s.x t USING s.a ON t.id = a.k WHEN NOT MATCHED BY TARGET THEN INSERT ROW WHEN NOT MATCHED BY SOURCE THEN DELETE

-- A named window, and QUALIFY
-- a > x
-- x.running: a.amount a.shop a.day
CREATE TABLE s.x AS SELECT SUM(amount) OVER w AS running, COUNT(*) AS n FROM s.a
QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1 WINDOW w AS (PARTITION BY shop ORDER BY day)

-- PIVOT
-- a > x
-- x.shop: a.shop; x.q1: a.amount a.quarter; x.q2: a.amount a.quarter
CREATE TABLE s.x AS SELECT * FROM (SELECT shop, quarter, amount FROM s.a) PIVOT(SUM(amount) FOR quarter IN ('Q1' AS q1, 'Q2' AS q2))

-- UNPIVOT
-- a > x
-- x.shop: a.shop; x.sales: a.q1 a.q2
CREATE TABLE s.x AS SELECT shop, quarter, sales FROM s.a UNPIVOT(sales FOR quarter IN (q1, q2))

-- EXCEPT only takes rows away
-- a b c > x
-- x.id: a.id b.k
CREATE TABLE s.x AS (SELECT id FROM s.a UNION DISTINCT SELECT k FROM s.b) EXCEPT DISTINCT SELECT blocked FROM s.c

-- An array of structs from a subquery
-- a > x
-- x.lines: a.items.sku a.items.qty a.rate; x.host: a.url; x.n: a.raw
CREATE TABLE s.x AS SELECT ARRAY(SELECT AS STRUCT i.sku, i.qty * a.rate AS q FROM a.items i) AS lines,
  NET.HOST(url) host, SAFE.PARSE_DATE('%Y', raw) n FROM s.a

-- UPDATE FROM, and a clone
-- a b(id, v) > x y
-- x.price: a.cost a.margin; y.id: b.id; y.v: b.v
UPDATE s.x SET price = n.cost * (1 + margin), seen = CURRENT_TIMESTAMP() FROM (SELECT id, cost, margin FROM s.a) n WHERE x.id = n.id;
CREATE TABLE s.y CLONE s.b

-- An export
-- a > x
-- x.id: a.id
EXPORT DATA OPTIONS(uri='gs://lake/x/*.csv', format='CSV') AS SELECT id FROM s.a

-- Structs written out in UNNEST
-- a > x
-- x.v: a.height a.width
CREATE TABLE s.x AS SELECT m.name, m.v FROM s.a, UNNEST([STRUCT('h' AS name, a.height AS v), STRUCT('w' AS name, a.width AS v)]) m

-- An alias of the select list is not visible in it
-- a > x
-- x.a: a.b; x.b: a.a
CREATE TABLE s.x AS SELECT t.b AS a, t.a AS b FROM s.a t
