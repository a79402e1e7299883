repo:
  namespace: lamina
  api: v2.0
