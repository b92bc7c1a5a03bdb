-- Fixed and dynamic partitions
-- a > x(id, total, region, day)
-- x.id: a.k; x.total: a.amount; x.day: a.ts
INSERT OVERWRITE TABLE s.x PARTITION (region = 'eu', day) SELECT /*+ REPARTITION(4) */ k, amount, to_date(ts) FROM spark_catalog.s.a DISTRIBUTE BY k

-- LATERAL VIEW
-- a > x
-- x.id: a.id; x.sku: a.items.sku; x.k: a.props; x.pos: a.tags; x.city: a.doc
CREATE TABLE s.x USING delta PARTITIONED BY (id) AS SELECT id, item.sku, k, pos, city FROM s.a
LATERAL VIEW OUTER explode(items) i AS item LATERAL VIEW explode(props) p AS k, v
LATERAL VIEW posexplode(tags) t AS pos, tag LATERAL VIEW json_tuple(doc, 'city') j AS city

-- A lambda's parameter is no column
-- a > x
-- x.prices: a.items a.rate; x.total: a.amounts
CREATE TABLE s.x AS SELECT transform(items, i -> i.price * rate) prices, aggregate(amounts, 0, (acc, v) -> acc + v) total FROM s.a

-- MERGE with stars goes by name
-- a(v, id, op) > x(id, v)
-- x.id: a.id; x.v: a.v
MERGE INTO s.x t USING s.a s ON t.id = s.id WHEN MATCHED AND s.op = 'D' THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *

-- Temporary views and a cached table
-- a b > x
-- x.id: a.id; x.name: b.name
CREATE OR REPLACE TEMPORARY VIEW v AS SELECT id, k FROM s.a;
CACHE TABLE c AS SELECT k, name FROM s.b;
INSERT INTO s.x (id, name) SELECT id, name FROM v JOIN c ON v.k = c.k

-- An anti join gives no columns
-- a b > x
-- x.id: a.id
CREATE TABLE s.x AS SELECT id FROM s.a LEFT ANTI JOIN s.b ON a.id = b.id

-- Several inserts from one source
-- a b > x(id) y(name)
-- x.id: a.id; y.name: b.name
FROM s.a JOIN s.b ON a.k = b.k INSERT OVERWRITE TABLE s.x SELECT a.id WHERE a.eu INSERT INTO s.y SELECT b.name

-- PIVOT names its columns by strings
-- a > x
-- x.shop: a.shop; x.january: a.amount a.month
CREATE TABLE s.x AS SELECT shop, jan AS january FROM (SELECT shop, month, amount FROM s.a) PIVOT (sum(amount) FOR month IN ('jan', 'feb'))

-- Generators in the select list
-- a > x
-- x.tag: a.tags; x.v: a.p a.q; x.f: a.first
CREATE TABLE s.x AS SELECT explode(tags) AS tag, stack(2, 'p', p, 'q', q) AS (k, v), n.f
FROM (SELECT tags, p, q, struct(first AS f, last AS l) n FROM s.a)

-- A view of the session is no table
-- a > x
--
INSERT INTO s.x (id) SELECT id FROM recent
