source: london

transfer:
  to: [ausnet, goiener]
