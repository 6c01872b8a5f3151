select order_id, name
from {{ ref('orders') }} as o
join {{ ref('stg_customers') }} as c on o.customer_id = c.customer_id
order by net
