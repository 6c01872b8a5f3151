with priced as (
    select customer_id, amount, tax from {{ ref('paid') }}
)

select country, sum(amount) as total
from priced
join {{ ref('stg_customers') }} using (customer_id)
group by country
