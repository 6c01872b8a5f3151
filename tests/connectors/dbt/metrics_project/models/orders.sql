select 1 as id, 1 as customer_id, 2 as amount, 1 as tax, 'paid' as status, '' as note, current_date as ordered_at
