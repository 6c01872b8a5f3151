select country as place, total from {{ ref('revenue') }}
