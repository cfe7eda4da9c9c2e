plugin_sources += {'survival': files(
  'curves.c', 'followup.c', 'gap.c', 'hazard.c', 'pseudo.c', 'risk.c', 'show.c', 'spells.c',
  'survival.c', 'timeline.c',
)}
plugin_libraries += {'survival': estimators_library}
