models:
  - name: stg_customers
    columns:
      - name: nickname
        data_tests: [not_null]
  - name: order_ids
    config:
      contract: {enforced: true}
    columns:
      - {name: order_id, data_type: integer}
