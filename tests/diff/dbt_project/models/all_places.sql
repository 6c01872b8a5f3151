select * from {{ ref('places') }}
union all
select * from {{ ref('revenue') }}
