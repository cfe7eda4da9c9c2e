# What estimators share lies beside them. The linker keeps only the part that each one calls.
estimator_parts = files('groups.c', 'inference.c', 'overlap.c', 'scores.c', 'selections.c',
                        'spread.c', 'wording.c')
foreach name : ['accuracy', 'drivers', 'flags', 'positivity', 'probe', 'ranking', 'subgroups']
  plugin_sources += {name: [files(name + '.c'), estimator_parts]}
endforeach
plugin_sources += {'self_check': [files('forecast.c', 'pattern.c', 'self_check.c'),
                                  estimator_parts]}
plugin_sources += {'rule': [estimator_parts, files(
  'rule/bins.c', 'rule/learn.c', 'rule/rule.c', 'rule/search.c', 'rule/show.c',
)]}

# Those for average effects, hidden confounders and doses.
effect_parts = files('aipw/means.c', 'aipw/population.c', 'aipw/targets.c',
                     'claims.c', 'effect.c', 'restated.c')
leftovers = files('leftovers/gaps.c', 'leftovers/small_groups.c', 'leftovers/stretch.c',
                  'leftovers/within.c')
foreach name, sources : {
  'aipw': [leftovers, files('aipw/aipw.c', 'aipw/by.c', 'aipw/equality.c', 'aipw/evidence.c',
                            'aipw/reach.c')],
  'dose_response': [leftovers, files('dose/curve.c', 'dose/density.c', 'dose/dose_response.c',
                                     'dose/smoother.c', 'dose/surface.c')],
  'instrumental': files('instrumental.c'),
  'placebo': files('placebo.c'),
  'sensitivity': files('sensitivity/least_squares.c', 'sensitivity/sensitivity.c',
                       'sensitivity/strength.c'),
}
  plugin_sources += {name: [sources, effect_parts, estimator_parts]}
endforeach
