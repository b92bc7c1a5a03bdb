# This mode sends no column lineage, so the column links come from the SQL of each model's statements.
links:
  postgresql:`db.example.com:5432`.shop.analytics.stg_orders:
    postgresql:`db.example.com:5432`.shop.public.orders: [id -> order_id, customer_id -> customer_id, amount -> amount, status -> status]
  postgresql:`db.example.com:5432`.shop.analytics.customer_value:
    postgresql:`db.example.com:5432`.shop.public.customers: [id -> customer_id, country -> country]
    postgresql:`db.example.com:5432`.shop.analytics.stg_orders: [amount -> lifetime_value]
  postgresql:`db.example.com:5432`.shop.analytics.target_attainment:
    postgresql:`db.example.com:5432`.shop.mart.country_revenue: [country -> country, revenue -> attainment]
    postgresql:`db.example.com:5432`.shop.analytics.targets: [target -> attainment]
  postgresql:`db.example.com:5432`.shop.analytics.customer_history:
    # The snapshot's own key is a hash of the model's.
    postgresql:`db.example.com:5432`.shop.analytics.customer_value: [customer_id -> customer_id, country -> country, lifetime_value -> lifetime_value, customer_id -> dbt_scd_id]

runs:
  model.shop.broken: [FAILED]
