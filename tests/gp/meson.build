test_sources += {'gp': files(
  'test_auto.c', 'test_gp.c', 'test_gradient.c', 'world.c', '../../plugins/models/auto/stacking.c',
) + gp_sources}
