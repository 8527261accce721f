source: goiener

transfer:
  to: [london, ausnet]
