select
    id as customer_id,
    name,
    country,
    lower(name) as nickname,
    length(name) as letters,
    updated_at
from {{ ref('raw_customers') }}
