links:
  postgresql:`db.example.com:5432`.shop.mart.orders_enriched:
    postgresql:`db.example.com:5432`.shop.public.orders: [id -> order_id, amount -> gross]
    postgresql:`db.example.com:5432`.shop.public.customers: [country -> country]
  postgresql:`db.example.com:5432`.shop.mart.country_revenue:
    postgresql:`db.example.com:5432`.shop.mart.orders_enriched: [country -> country, gross -> revenue, order_id -> orders]
  postgresql:`db.example.com:5432`.shop.mart.orders_gb:
    postgresql:`db.example.com:5432`.shop.mart.orders_enriched: [gross -> gross]
  postgresql:`db.example.com:5432`.shop.mart.orders_sg:
    postgresql:`db.example.com:5432`.shop.mart.orders_enriched: [gross -> gross]
  # Airflow merges the column lineage of a task's statements, so these two get theirs from the SQL.
  postgresql:`db.example.com:5432`.shop.mart.customers_copy:
    postgresql:`db.example.com:5432`.shop.public.customers: [id -> id, name -> name]
  postgresql:`db.example.com:5432`.shop.mart.orders_copy:
    postgresql:`db.example.com:5432`.shop.public.orders: [id -> id, amount -> amount]
  postgresql:`db.example.com:5432`.shop.mart.big_orders:
    postgresql:`db.example.com:5432`.shop.public.orders: [id -> id]
  filesystem:localhost.`exports/revenue.csv`:
    postgresql:`db.example.com:5432`.shop.mart.country_revenue: []

runs:
  shop_daily: [FAILED]
  shop_daily.country_revenue: [FAILED, COMPLETED]
  shop_daily.per_country: [COMPLETED, COMPLETED]
  shop_daily.broken: [FAILED]
