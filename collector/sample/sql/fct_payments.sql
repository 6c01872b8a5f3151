create or replace table shop.marts.fct_payments as
select p.payment_id, p.order_id, p.paid_on, p.amount * fx.usd_rate as amount_usd
from shop.staging.stg_payments p
join market_data.public.fx_rates fx on fx.currency = p.currency and fx.rate_date = p.paid_on;
