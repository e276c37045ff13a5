- insert:
    - id: memloft
      name: dsh-memloft
      config: {}
