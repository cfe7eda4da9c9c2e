test_sources += {'decisions': files('bounds.c', 'costs.c', 'rule.c', 'world.c')}
