# Prometheus rules for nivis. They suit the default term of 5 minutes.
groups:
  - name: nivis
    rules:
      - alert: NivisMakesNoIds
        expr: nivis_ready == 0
        for: 1m
        annotations: { summary: "No IDs are being made. The log gives the store's error." }
      - alert: NivisStoreFails
        expr: nivis_store_error == 1
        for: 1m
        annotations: { summary: "The store fails or gives a warning. An outage stops IDs within minutes." }
      - alert: NivisLostLease
        expr: increase(nivis_lost_leases_total[15m]) > 0
        annotations: { summary: "Another process took the node. Look for a long pause, a copied snapshot or a failover." }
      - alert: NivisLostRecord
        expr: increase(nivis_lost_records_total[15m]) > 0
        annotations: { summary: "The store forgot a lease. Look for a failover or a dropped table." }
      - alert: NivisTimeIsOff
        expr: abs(nivis_skew_seconds) > 5
        for: 5m
        annotations: { summary: "IDs are unique, but carry a wrong time. Check this host's clock." }
