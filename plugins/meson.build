# One shared object for each name, all built into one folder.
plugin_sources = {}

# Those of one file, by folder.
foreach folder, names : {
  'datasets': ['acic2016', 'cemnist', 'csv', 'ihdp', 'overlap', 'recsim'],
  'models': ['bnn', 'cevae', 'cfr', 'constant', 'deconfounder', 'dragonnet', 'dscm', 'ganite',
             'linear', 'mlp', 'process', 'tarnet', 'tlearner', 'vcp'],
  'samplers': ['bootstrap', 'ensemble', 'monte_carlo', 'point'],
  'policies': ['epistemic', 'predictive', 'propensity_quantiles', 'propensity_trimming', 'random'],
}
  foreach name : names
    plugin_sources += {name: files(folder / name + '.c')}
  endforeach
endforeach

gp_sources = files('models/gp/archive.c', 'models/gp/basis.c', 'models/gp/columns.c',
                   'models/gp/index.c', 'models/gp/inducing.c', 'models/gp/lengths.c',
                   'models/gp/minimise.c', 'models/gp/posterior.c', 'models/gp/predict.c',
                   'models/gp/search.c', 'models/gp/surface.c', 'models/gp/training.c')
dbarts_script = custom_target(input: ['models/dbarts/quote.sed', 'models/dbarts/bridge.R'],
                              output: 'dbarts_script.h', command: ['sed', '-f', '@INPUT@'],
                              capture: true)

plugin_sources += {
  'synthetic': files('datasets/synthetic/oracle.c', 'datasets/synthetic/synthetic.c'),
  'auto': files('models/auto/auto.c', 'models/auto/calibration.c', 'models/auto/heterogeneity.c',
                'models/auto/pool.c', 'models/auto/stacking.c', 'models/auto/validation.c'),
  'bart': files('models/bart/bart.c', 'models/bart/forest.c', 'models/bart/noise.c',
                'models/bart/sampler.c', 'models/bart/tree.c'),
  'bcevae': files('models/bcevae/bcevae.c', 'models/bcevae/covariates.c'),
  'boosting': files('models/boosting/boosting.c', 'models/boosting/grow.c',
                    'models/boosting/start.c', 'models/boosting/terms.c'),
  'dbarts': [files('models/dbarts/dbarts.c'), dbarts_script],
  'fohl': files('models/fohl/choices.c', 'models/fohl/decoders.c', 'models/fohl/fit.c',
                'models/fohl/fohl.c', 'models/fohl/inference.c'),
  'gp': [files('models/gp/gp.c'), gp_sources],
}

subdir('estimators')

plugins = []
foreach name, sources : plugin_sources
  plugins += shared_module(name, sources,
    name_prefix: '',
    dependencies: sdk,
    link_args: get_option('b_sanitize') == 'none' ? ['-Wl,-z,defs'] : [],
    install: true,
    install_dir: plugin_folder,
  )
endforeach

plugins += import('fs').copyfile('defaults.yaml', install: true, install_dir: plugin_folder)
