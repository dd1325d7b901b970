# Example alert rules for Prometheus: list this file under `rule_files`, and set the bounds to suit your bot.
groups:
  - name: rulefuse-service
    rules:
      - alert: RulefuseDatabaseDown
        expr: rulefuse_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database. It classifies, and takes no edits."
      - alert: RulefuseNoWorker
        expr: max by (queue) (rulefuse_workers) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "No worker serves the {{ $labels.queue }} queue, so its jobs wait."
      - alert: RulefuseClassifyFailing
        expr: |
          sum(rate(rulefuse_request_seconds_count{route=~"/classify.*", status=~"5..|429"}[5m]))
            / sum(rate(rulefuse_request_seconds_count{route=~"/classify.*"}[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of classifications fail."

  - name: rulefuse-quality
    rules:
      # The upper end of the interval, so that chance in a few samples raises no alert. The metric is absent
      # for a moment after each edit.
      - alert: RulefuseAnswersWrong
        expr: max by (project) (last_over_time(rulefuse_quality{figure="answers_right", bound="high"}[10m])) < 0.85
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "At most {{ $value | humanizePercentage }} of {{ $labels.project }}'s answers are right. Label its inbox."
      - alert: RulefuseFeedbackNegative
        expr: |
          sum by (project) (increase(rulefuse_feedback_total{right="false"}[6h]))
            / sum by (project) (increase(rulefuse_answers_total[6h])) > 0.1
          and sum by (project) (increase(rulefuse_answers_total[6h])) > 200
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Feedback calls {{ $value | humanizePercentage }} of {{ $labels.project }}'s answers wrong."
      - alert: RulefuseFallbacksRose
        expr: |
          sum by (project) (increase(rulefuse_answers_total{source="fallback"}[1h]))
            / sum by (project) (increase(rulefuse_answers_total[1h]))
          - sum by (project) (increase(rulefuse_answers_total{source="fallback"}[7d]))
            / sum by (project) (increase(rulefuse_answers_total[7d])) > 0.15
          and sum by (project) (increase(rulefuse_answers_total[1h])) > 100
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.project }} refuses far more than usual. Look for new topics in its inbox."
      - alert: RulefuseIntentSilent
        expr: |
          sum by (project, intent) (increase(rulefuse_intent_answers_total[7d] offset 1d)) > 350
          unless sum by (project, intent) (increase(rulefuse_intent_answers_total[1d])) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.project }} has not answered {{ $labels.intent }} for a day, though it was common."
