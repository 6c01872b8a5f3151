select * exclude (gross) from {{ ref('orders') }}
