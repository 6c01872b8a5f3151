{{ config(materialized='view') }}
select
    id as order_id,
    customer_id,
    amount,
    amount * 0.2 as tax,
    amount * 0.1 as fee,
    amount - 1 as net,
    amount + 1 as gross,
    status,
    upper(status) as label,
    note
from {{ ref('raw_orders') }}
