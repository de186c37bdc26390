ledger: {name: {{ print .Release.Name "-version" | toJson }}}
migrations:
- number: 1
  script: migrations/1-rename-colour.star
  allow:
  - {resource: configmaps, selector: shop.example.org/role=settings, verbs: [list, patch]}
- number: 2
  script: migrations/2-move-token.star
  allow:
  - {resource: configmaps, name: mail, verbs: [get, patch]}
  - {resource: secrets, name: mail, verbs: [get, create, patch]}
