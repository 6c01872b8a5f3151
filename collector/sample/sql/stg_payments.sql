create or replace view shop.staging.stg_payments as
select
  id as payment_id,
  order_id,
  amount_cents / 100 as amount,
  currency,
  to_date(paid_at) as paid_on
from shop.raw.payments;
