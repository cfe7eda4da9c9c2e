# What checks share lies beside them.
checks_library = static_library('checks',
  'design.c', 'groups.c', 'names.c', 'sample.c', 'variation.c',
  dependencies: sdk,
  pic: true,
)

foreach name, sources : {
  'censoring': files('censoring.c', 'events.c'),
  'clusters': files('clusters/clusters.c', 'clusters/copies.c'),
  'cutoff': files('cutoff.c'),
  'direction': files('direction.c'),
  'group_confounders': files('group_confounders.c'),
  'identifiers': files('identifiers.c'),
  'labels': files('labels.c'),
  'leaks': files('leaks/leaks.c', 'leaks/pairs.c', 'leaks/signs.c'),
  'missing_confounders': files('missing_confounders.c'),
  'outliers': files('outliers.c'),
  'panel': files('panel.c'),
  'timestamps': files('timestamps.c'),
  'weighting': files('weighting.c'),
}
  plugin_sources += {name: sources}
  plugin_libraries += {name: checks_library}
endforeach
