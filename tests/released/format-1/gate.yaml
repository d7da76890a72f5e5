check: make check
max_active: 2
guards: {unwired: block}
volatile: [coverage.xml]
