# Learners for an instrument and for a dose, built on regressions of residuals.
orthogonal_library = static_library('orthogonal',
  'anchor.c', 'regress.c',
  dependencies: sdk,
  pic: true,
)
foreach name, sources : {
  'doselearner': files('doselearner.c'),
  'ivlearner': files('first_stage.c', 'ivlearner.c', 'variation.c'),
}
  plugin_libraries += {name: [orthogonal_library, meta_library]}
  plugin_sources += {name: sources}
endforeach
