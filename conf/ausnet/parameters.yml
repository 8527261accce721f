source: ausnet

transfer:
  to: [london, goiener]
