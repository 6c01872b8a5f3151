semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered_at}
    entities:
      - {name: order, type: primary, expr: id}
      - {name: customer, type: foreign, expr: customer_id}
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: is_paid, type: categorical, expr: "status = 'paid'"}
    measures:
      - {name: net, agg: sum, expr: amount - tax}
      - {name: tax, agg: sum}
      - {name: orders, agg: sum, expr: 1}
  - name: customers
    model: ref('customers')
    entities:
      - {name: customer, type: primary, expr: id}
    dimensions:
      - {name: region, type: categorical}

metrics:
  - {name: revenue, label: Revenue, type: simple, type_params: {measure: net}}
  - {name: taxes, label: Taxes, type: simple, type_params: {measure: tax}}
  - name: paid_orders
    label: Paid orders
    type: simple
    type_params: {measure: orders}
    filter: "{{ Dimension('order__is_paid') }}"
  - name: northern_share
    label: Northern share
    type: ratio
    type_params:
      numerator: {name: revenue, filter: "{{ Dimension('customer__region') }} = 'north'"}
      denominator: paid_orders
