version: "3.1"
nlu:
- intent: affirm
  examples: |
    - yes
    - 007
- intent: no
  examples:
  - text: no
  - text: |
      not today, thanks
    metadata:
      sentiment: negative
- intent: order
  examples: |
    - a [large](size) [café crème](drink) please
    - one [flat white]{"entity": "drink", "value": "latte"}
    - a [big](size:large) [mocha][{"entity": "drink"}, {"entity": "flavour"}]
- intent: faq/opening_hours
  examples: |
    - when do you open?
- intent: out_of_scope
  examples: |
    - who won the match
- synonym: latte
  examples: |
    - milky coffee
- lookup: drink
  examples: |
    - espresso
    - milky coffee
- regex: voucher
  examples: |
    - \d{6}
- regex: affirm
  examples: |
    - \byea+h\b
