-- A script with no semicolons
-- a b > x
-- x.id: a.id; x.full name: b.first b.last
SET NOCOUNT ON
DECLARE @since datetime = DATEADD(dd, -1, GETDATE())
IF OBJECT_ID('tempdb..#work') IS NOT NULL DROP TABLE #work
SELECT a.id, [name] = b.[first] + N' ' + b.[last] INTO #work
FROM [shop].[s].[a] a WITH (NOLOCK) JOIN s.b b (NOLOCK) ON b.id = a.id WHERE a.ts > @since
BEGIN TRY
  BEGIN TRANSACTION
  DELETE FROM s.x WHERE id IN (SELECT id FROM #work)
  INSERT INTO s.x (id, [full name], loaded)
  SELECT TOP (100) id, CASE WHEN name = '' THEN NULL ELSE name END, @since FROM #work
  COMMIT TRANSACTION
END TRY
BEGIN CATCH
  ROLLBACK
END CATCH
GO

-- UPDATE of an alias
-- a > x
-- x.total: a.amount; x.label: a.name
UPDATE t SET t.total += a.amount, label = ISNULL(CONVERT(varchar(20), a.name, 120), '') FROM s.x AS t INNER JOIN s.a a ON a.k = t.id

-- MERGE with OUTPUT
-- a > x
-- x.id: a.k; x.v: a.v
;WITH src AS (SELECT k, v FROM s.a)
MERGE s.x WITH (HOLDLOCK) AS t USING src AS s ON t.id = s.k
WHEN MATCHED AND t.v <> s.v THEN UPDATE SET t.v = s.v
WHEN NOT MATCHED BY TARGET THEN INSERT (id, v) VALUES (s.k, s.v)
WHEN NOT MATCHED BY SOURCE THEN DELETE OUTPUT $action, inserted.id;

-- APPLY
-- a b > x
-- x.tag: a.csv; x.sku: a.doc; x.latest: b.ts; x.v: a.p a.q
SELECT p.value AS tag, j.sku, l.latest, u.v INTO s.x FROM s.a CROSS APPLY STRING_SPLIT(a.csv, ',') p
CROSS APPLY OPENJSON(a.doc, '$.lines') WITH (sku varchar(20) '$.sku') j
OUTER APPLY (SELECT TOP 1 b.ts AS latest FROM s.b WHERE b.k = a.id ORDER BY b.ts DESC) l
CROSS APPLY (VALUES (a.p), (a.q)) u(v)

-- A table variable
-- a > x
-- x.id: a.k
DECLARE @ids TABLE (id int); INSERT INTO @ids SELECT k FROM s.a; INSERT s.x (id) SELECT id FROM @ids;

-- PIVOT
-- a > x
-- x.shop: a.shop; x.jan: a.amount a.month
CREATE OR ALTER VIEW s.x WITH SCHEMABINDING AS SELECT shop, [jan] FROM (SELECT shop, month, amount FROM s.a) d PIVOT (SUM(amount) FOR month IN ([jan], [feb])) p

-- A procedure's body
-- a > x
-- x.id: a.k; x.names: a.name
CREATE PROCEDURE s.load @day date AS
BEGIN
  TRUNCATE TABLE s.x
  INSERT INTO s.x WITH (TABLOCK) (id, names, day)
  SELECT k, STUFF((SELECT ',' + i.name FROM s.a i WHERE i.k = o.k FOR XML PATH('')), 1, 1, ''), @day FROM s.a o
  UNION ALL SELECT 0, '', NULL
  OPTION (RECOMPILE)
END

-- An identity column shifts the positions
-- a > x(id, p, q)
--
INSERT INTO s.x SELECT p, q FROM s.a

-- A function with its schema, and a variable from a query
-- a b > x
-- x.clean: a.name; x.share: a.amount b.total; x.y: a.ts
DECLARE @all money
SELECT @all = SUM(total) FROM s.b
SELECT dbo.clean(name) clean, amount / @all AS share, DATEPART(yy, ts) y INTO s.x FROM s.a

-- What OUTPUT INTO writes is not followed
-- a > x y
-- x.id: a.k
INSERT INTO s.x (id) OUTPUT inserted.id INTO s.y (new_id) SELECT k FROM s.a
