select * from {{ ref('orders') }} where label = 'LOST'
