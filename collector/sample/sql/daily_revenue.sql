create or replace table shop.marts.daily_revenue as
select paid_on as day, count(distinct order_id) as orders, sum(amount_usd) as revenue
from shop.marts.fct_payments
group by paid_on;
